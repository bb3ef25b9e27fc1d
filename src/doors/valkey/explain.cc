// FT.EXPLAIN and FT.EXPLAINCLI: a query as it was understood.
#include <fmt/format.h>

#include "doors/valkey/documents.h"
#include "doors/valkey/index_access.h"
#include "doors/valkey/query_scanner.h"
#include "doors/valkey/search_plan.h"
#include "text/analyzer.h"

namespace winnow::valkey {
namespace {

class Explainer {
 public:
  Explainer(const keyspace::Index& index, const QueryOptions& options)
      : index_(index), options_(options) {}

  Result<std::vector<std::string>> Run(const ParsedQuery& query, const SearchPlan& plan) {
    if (!query.knn) {
      WINNOW_TRY(Add(query.filter, 0));
      return std::move(lines_);
    }
    Line(0, "VECTOR {");
    WINNOW_TRY(Add(query.filter, 1));
    Line(0, fmt::format("}} => {{K={} nearest vectors in @{}, {}, yields distance as `{}`}}",
                        query.k, Shown(query.knn->field->alias),
                        plan.query.knn[0].options.exact ? "exact" : "approximate",
                        Shown(query.knn->alias)));
    return std::move(lines_);
  }

 private:
  void Line(std::size_t depth, std::string_view text) {
    lines_.push_back(std::string(2 * depth, ' ').append(text));
  }

  // What each field looks for.
  Result<std::string> TermsOf(const TextQuery& words) const {
    std::vector<std::string> terms;
    for (const keyspace::Field& field : index_.fields) {
      const bool is_searched =
          words.fields.empty() || std::ranges::count(words.fields, field.text_place) != 0;
      if (field.type != keyspace::FieldType::kText || !is_searched) continue;
      WINNOW_ASSIGN(const std::vector<AnalyzedWord> analyzed,
                    AnalyzeText(field.analyzer, words.text));
      std::vector<std::string> shown;
      shown.reserve(analyzed.size());
      for (const AnalyzedWord& word : analyzed)
        shown.push_back(Shown(words.is_exact || options_.is_verbatim ? word.written : word.term));
      const std::string sought = words.has_wildcards ? "PATTERN " + Shown(Unescaped(words.text))
                                 : shown.empty()     ? "<stop words>"
                                                     : fmt::format("{}", fmt::join(shown, " "));
      terms.push_back(fmt::format("@{}:{{{}}}", Shown(field.alias), sought));
    }
    return fmt::format("TEXT{} {}", words.edits == 0 ? "" : fmt::format(" FUZZY {}", words.edits),
                       fmt::join(terms, " | "));
  }

  Result<std::string> LeafOf(const QueryNode& node) const {
    using enum QueryNode::Kind;
    if (node.kind == kAll) return "<WILDCARD>";
    if (node.kind == kWords) return TermsOf(node.words);
    const std::string field = Shown(node.field->alias);
    if (node.kind == kMissing) return fmt::format("ISMISSING {{@{}}}", field);
    if (node.kind == kWithin)
      return fmt::format("VECTOR {{within {} in @{}}}", NumberText(node.high), field);
    if (node.kind == kRange) {
      return fmt::format("NUMERIC {{{} {} @{} {} {}}}", NumberText(node.low),
                         node.excludes_low ? "<" : "<=", field,
                         node.excludes_high ? "<" : "<=", NumberText(node.high));
    }
    std::vector<std::string> tags;
    tags.reserve(node.tags.whole.size() + node.tags.patterns.size());
    for (const std::string& tag : node.tags.whole) tags.push_back(Shown(tag));
    for (const std::string& pattern : node.tags.patterns) tags.push_back(Shown(pattern));
    return fmt::format("TAG:@{} {{{}}}", field, fmt::join(tags, " | "));
  }

  Result<void> Add(const QueryNode& node, std::size_t depth) {
    constexpr std::array<std::string_view, 5> kNames = {"", "INTERSECT", "UNION", "NOT",
                                                        "OPTIONAL"};
    const std::string weight =
        node.weight == 1 ? "" : fmt::format(" => {{$weight: {}}}", node.weight);
    if (node.parts.empty()) {
      WINNOW_ASSIGN(const std::string leaf, LeafOf(node));
      Line(depth, leaf + weight);
      return {};
    }
    Line(depth, fmt::format("{} {{", kNames[static_cast<std::size_t>(node.kind)]));
    for (const QueryNode& part : node.parts) WINNOW_TRY(Add(part, depth + 1));
    Line(depth, "}" + weight);
    return {};
  }

  const keyspace::Index& index_;
  const QueryOptions& options_;
  std::vector<std::string> lines_;
};

}  // namespace

Result<void> Explain(Call& call) {
  WINNOW_ASSIGN(const keyspace::SharedIndex index, IndexOf(call));
  QueryOptions options;
  // Clients send all of a search's options, and the others are about its reply.
  for (Arguments rest = call.From(3); !rest.empty();) {
    WINNOW_ASSIGN(const bool is_taken, options.Take(rest));
    if (!is_taken) WINNOW_TRY(rest.Word());
  }
  WINNOW_ASSIGN(const ParsedQuery parsed,
                ParseQuery(call.args[2], *index, options.parameters, call.limits()));
  WINNOW_ASSIGN(const SearchPlan plan, SearchPlan::Of(parsed, *index, options));
  WINNOW_ASSIGN(const std::vector<std::string> lines, Explainer(*index, options).Run(parsed, plan));
  if (SameWord(call.args[0], "ft.explain")) {
    call.reply.Bulk(fmt::format("{}\n", fmt::join(lines, "\n")));
  } else {
    call.reply.Bulks(lines);
  }
  return {};
}

}  // namespace winnow::valkey
