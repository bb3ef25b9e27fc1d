#include "sql/bind_text.h"

#include "expr/format.h"
#include "sql/columns.h"
#include "sql/text_options.h"
#include "sql/words.h"
#include "text/analyzer.h"

namespace winnow::sql {
namespace {

Result<void> BindHighlightOption(Binder& binder, const Node& option, Highlight& highlight) {
  const std::string_view name = option.name();
  const Node& given = option.arguments[0];
  HighlightOptions& options = highlight.options;
  const std::array<std::pair<std::string_view, std::string*>, 4> texts = {
      {{"before_match", &options.before_match},
       {"after_match", &options.after_match},
       {"snippet_separator", &options.snippet_separator},
       {"field_separator", &highlight.field_separator}}};
  // Each is repeated for every match.
  constexpr std::size_t kMarkBytesMax = 1024;
  for (const auto& [known, text] : texts) {
    if (name != known) continue;
    WINNOW_ASSIGN(*text, binder.Text(given));
    if (text->size() <= kMarkBytesMax) return {};
    return binder.FailAt(option, "the limit of 1,024 bytes is passed");
  }
  if (!IsOneOf(name, {"limit", "around", "limit_snippets", "allow_empty", "escape_html"})) {
    return Fail(ErrorCode::kUnsupported, "HIGHLIGHT() has no option {}", QuotedExcerpt(name));
  }
  WINNOW_ASSIGN(const std::uint64_t count, binder.Count(given, name));
  const auto number = static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kRowBytesMax));
  if (name == "limit") options.characters_max = number;
  if (name == "around") options.words_around = number;
  if (name == "limit_snippets") options.snippets_max = number;
  if (name != "allow_empty" && name != "escape_html") return {};
  if (number > 1) return binder.FailAt(option, "it must be 0 or 1");
  if (name == "allow_empty") highlight.shows_unmatched = number == 0;
  if (name == "escape_html") options.escapes_html = number == 1;
  return {};
}

// All that are stored, if `names` has none.
Result<std::vector<std::size_t>> HighlightedColumns(const Schema& schema, std::string_view names) {
  std::vector<std::size_t> fields = TextFields(schema);
  std::vector<bool> named(schema.columns.size());
  bool names_any = false;
  for (const std::string& name : SplitList(names, ",")) {
    WINNOW_ASSIGN(const std::size_t field, FieldNamed(schema, name));
    if (!IsInStar(schema.columns[fields[field]])) {
      return Fail(ErrorCode::kInvalidInput, "field '{}' is not stored", Excerpt(name));
    }
    names_any = named[fields[field]] = true;
  }
  std::erase_if(fields, [&](std::size_t place) {
    return names_any ? !named[place] : !IsInStar(schema.columns[place]);
  });
  return fields;
}

struct KeywordsRequest {
  std::string text;
  std::string table;
  std::string field;
  bool wants_counts = false;
};

Result<KeywordsRequest> BindKeywords(const Context& context, const CallKeywords& call) {
  if (call.arguments.size() < 2) {
    return Fail(ErrorCode::kInvalidInput, "expected CALL KEYWORDS('text', 'table' [, options])");
  }
  Binder binder(context);
  KeywordsRequest request;
  WINNOW_ASSIGN(request.text, binder.Text(call.arguments[0].value));
  WINNOW_ASSIGN(request.table, binder.Text(call.arguments[1].value));
  for (const SelectItem& option : std::span(call.arguments).subspan(2)) {
    if (SameWord(option.alias, "field")) {
      WINNOW_ASSIGN(request.field, binder.Text(option.value));
    } else if (option.alias.empty() || SameWord(option.alias, "stats")) {
      WINNOW_ASSIGN(request.wants_counts, binder.Count(option.value, "stats"));
    } else {
      return Fail(ErrorCode::kUnsupported, "CALL KEYWORDS has no option {}",
                  QuotedExcerpt(option.alias));
    }
  }
  return request;
}

// As SHOW META would count it.
Result<KeywordCount> CountWord(const Context& context, const TableView& table, TextQuery word) {
  Query query;
  query.text.emplace().query = std::move(word);
  const QueryContext shared = context.for_queries();
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(table, std::move(query), shared));
  const std::vector<KeywordCount> counts = cursor->keywords();
  return counts.empty() ? KeywordCount{} : counts[0];
}

}  // namespace

Result<std::size_t> FieldNamed(const Schema& schema, std::string_view name) {
  const std::vector<std::size_t> fields = TextFields(schema);
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (SameWord(schema.columns[fields[field]].name, name)) return field;
  }
  return Fail(ErrorCode::kInvalidInput, "there is no text field {}", QuotedExcerpt(name));
}

Result<TextQuery> ParseMatchOn(const Schema& schema, std::string_view text, MatchRules rules) {
  std::vector<std::string_view> names;
  for (const Column& column : schema.columns) {
    if (column.analyzer) names.emplace_back(column.name);
  }
  if (names.empty()) return Fail(ErrorCode::kInvalidInput, "the table has no text field to search");
  rules.fields = names;
  rules.has_single_wildcards = HasSingleWildcards(schema);
  return ParseMatch(text, rules);
}

Result<Highlight> BindHighlight(Binder& binder, const Node& call) {
  const Schema& schema = *binder.scope().schema;
  Highlight highlight;
  highlight.field_separator = " | ";
  std::span<const Node> arguments = call.arguments;
  if (!arguments.empty() && arguments[0].kind == Node::Kind::kOptions) {
    for (const Node& option : arguments[0].arguments) {
      WINNOW_TRY(BindHighlightOption(binder, option, highlight));
    }
    arguments = arguments.subspan(1);
  }
  if (arguments.size() > 2) {
    return binder.FailAt(call, "expected HIGHLIGHT([{options}] [, 'fields'] [, 'query'])");
  }
  std::string names;
  if (!arguments.empty()) {
    const bool is_bare = arguments[0].kind == Node::Kind::kName;
    WINNOW_ASSIGN(names, is_bare ? std::string(arguments[0].name()) : binder.Text(arguments[0]));
  }
  WINNOW_ASSIGN(highlight.columns, binder.Within(call, HighlightedColumns(schema, names)));
  if (arguments.size() == 2) {
    WINNOW_ASSIGN(const std::string text, binder.Text(arguments[1]));
    MatchRules rules;
    rules.allows_only_negations = true;
    WINNOW_ASSIGN(highlight.query, ParseMatchOn(schema, text, rules));
  }
  return highlight;
}

Result<Listing> RunKeywords(const Context& context, const CallKeywords& call) {
  WINNOW_ASSIGN(const KeywordsRequest request, BindKeywords(context, call));
  WINNOW_ASSIGN(const TableView table, context.Read(request.table));
  const Schema& schema = table.schema();
  const std::vector<std::size_t> fields = TextFields(schema);
  if (fields.empty()) return Fail(ErrorCode::kInvalidInput, "the table has no text field");
  TextQuery word;
  word.kind = TextQuery::Kind::kWords;
  std::size_t field = 0;
  if (!request.field.empty()) {
    WINNOW_ASSIGN(field, FieldNamed(schema, request.field));
    word.fields = {static_cast<std::uint32_t>(field)};
  }
  constexpr std::size_t kTextBytesMax = std::size_t{1} << 20;
  if (request.text.size() > kTextBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "CALL KEYWORDS takes at most 1,048,576 bytes of text");
  }
  WINNOW_ASSIGN(const std::vector<AnalyzedWord> words,
                AnalyzeText(*schema.columns[fields[field]].analyzer, request.text));

  Listing listing;
  for (const char* name : {"qpos", "tokenized", "normalized", "docs", "hits"}) {
    listing.columns.push_back({name, Type::kString});
  }
  if (!request.wants_counts) listing.columns.resize(3);
  const auto number = [](std::uint64_t value) { return Value::String(std::to_string(value)); };
  for (const AnalyzedWord& found : words) {
    Row& row = listing.rows.emplace_back(
        Row{number(found.position), Value::String(found.written), Value::String(found.term)});
    if (!request.wants_counts) continue;
    WINNOW_TRY(context.handle.stop().Check());
    word.text = found.written;
    WINNOW_ASSIGN(const KeywordCount count, CountWord(context, table, word));
    row.insert(row.end(), {number(count.rows), number(count.occurrences)});
  }
  return listing;
}

}  // namespace winnow::sql
