#include "doors/valkey/query_syntax.h"

#include <algorithm>

#include "doors/valkey/arguments.h"
#include "doors/valkey/query_scanner.h"
#include "expr/parse.h"
#include "keyspace/document.h"
#include "query/knn.h"

namespace winnow::valkey {
namespace {

using keyspace::Field;
using keyspace::FieldType;
using keyspace::kInfinite;
using NodeKind = QueryNode::Kind;
using TextPlaces = std::vector<std::uint32_t>;  // As in TextQuery::fields.

QueryNode WordsNode(std::string text, const TextPlaces& fields) {
  QueryNode node{NodeKind::kWords};
  node.words.kind = TextQuery::Kind::kWords;
  node.words.text = std::move(text);
  node.words.fields = fields;
  return node;
}

// The engine's wildcards are * ? and %, and only those of `wildcards` are meant so.
std::string PatternOf(std::string_view word, std::string_view wildcards) {
  std::string pattern;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const bool is_escaped = word[i] == '\\' && i + 1 < word.size();
    const char letter = word[is_escaped ? ++i : i];
    if (is_escaped || wildcards.find(letter) == std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// Of `tag`, in which only `wildcards` are special, and only where they have no backslash.
std::string GlobOf(std::string_view tag, std::string_view wildcards) {
  const std::string escaped = PatternOf(tag, wildcards);
  std::string glob;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    // The letters must stay whole, to have their case folded.
    const bool is_plain = escaped[i] == '\\';
    if (is_plain) ++i;
    if (is_plain && std::string_view("*?[\\").find(escaped[i]) != std::string_view::npos) {
      glob += '\\';
    }
    glob += escaped[i];
  }
  return glob;
}

class QueryParser {
 public:
  QueryParser(std::string_view text, const keyspace::Index& index,
              const QueryParameters& parameters, const Limits& limits)
      : in_(text, index, parameters), limits_(limits) {}

  Result<ParsedQuery> Run() {
    ParsedQuery query;
    WINNOW_ASSIGN(query.filter, ParseList(NodeKind::kOr, {}, 0));
    if (in_.Take("=>")) WINNOW_TRY(ParseKnn(query));
    if (!in_.AtEnd())
      return in_.Invalid(fmt::format("Unexpected `{}`", Shown(in_.rest().substr(0, 1))));
    return query;
  }

 private:
  bool AtEndOfList() { return in_.AtEnd() || in_.At(")") || in_.At("|") || in_.At("=>"); }

  Result<QueryNode> ParseList(NodeKind kind, const TextPlaces& fields, std::size_t depth) {
    QueryNode list{kind};
    do {
      WINNOW_ASSIGN(list.parts.emplace_back(), kind == NodeKind::kOr
                                                   ? ParseList(NodeKind::kAnd, fields, depth)
                                                   : ParseTerm(fields, depth));
    } while (kind == NodeKind::kOr ? in_.Take("|") : !AtEndOfList());
    if (list.parts.size() == 1) return std::move(list.parts[0]);
    return list;
  }

  Result<QueryNode> ParseTerm(const TextPlaces& fields, std::size_t depth) {
    if (depth > kQueryDepthMax || ++terms_ > kQueryTermsMax) {
      return in_.Invalid(
          fmt::format("A query may have {} terms, nested {} deep", kQueryTermsMax, kQueryDepthMax));
    }
    if (depth > limits_.nesting || terms_ > limits_.terms) {
      return in_.Invalid(
          fmt::format("A query may have {} terms (max_terms), nested {} deep (max_nesting)",
                      limits_.terms, limits_.nesting));
    }
    if (AtEndOfList()) return in_.Invalid("Expected a term");
    if (const bool is_not = in_.Take("-"); is_not || in_.Take("~")) {
      // One that stands apart is only punctuation.
      if (in_.rest().empty() || kQuerySpaces.find(in_.rest()[0]) != std::string_view::npos) {
        if (!in_.At("(") && !in_.At("@")) return WordsNode("", fields);
      }
      QueryNode node{is_not ? NodeKind::kNot : NodeKind::kOptional};
      WINNOW_ASSIGN(node.parts.emplace_back(), ParseTerm(fields, depth + 1));
      return node;
    }
    WINNOW_ASSIGN(QueryNode node, ParseAtom(fields, depth));
    const std::string_view before = in_.rest();
    if (in_.Take("=>") && in_.Take("{")) {
      WINNOW_TRY(ParseAttributes(node, node.kind == NodeKind::kWithin ? &node.near : nullptr));
    } else {
      in_.Rewind(before);
    }
    return node;
  }

  Result<QueryNode> ParseAtom(const TextPlaces& fields, std::size_t depth) {
    if (in_.Take("(")) {
      WINNOW_ASSIGN(QueryNode node, ParseList(NodeKind::kOr, fields, depth + 1));
      WINNOW_TRY(in_.Expect(")"));
      return node;
    }
    if (in_.Take("@")) return ParseFielded(depth);
    const std::string_view before = in_.rest();
    if (in_.TakeKeyword("ismissing") && in_.Take("(") && in_.Take("@")) {
      QueryNode node{NodeKind::kMissing};
      WINNOW_ASSIGN(node.field, in_.TakeField());
      WINNOW_TRY(in_.Expect(")"));
      return node;
    }
    in_.Rewind(before);
    return ParseWords(fields);
  }

  Result<QueryNode> ParseWords(const TextPlaces& fields) {
    if (const bool is_phrase = in_.Take("\""); is_phrase || in_.Take("w'")) {
      WINNOW_ASSIGN(const std::string_view text, in_.TakeQuoted(is_phrase ? '"' : '\''));
      QueryNode node = WordsNode(is_phrase ? Unescaped(text) : PatternOf(text, "*?"), fields);
      (is_phrase ? node.words.is_exact : node.words.has_wildcards) = true;
      return node;
    }
    std::string_view word = in_.TakeWord();
    if (word.empty())
      return in_.Invalid(fmt::format("Unexpected `{}`", Shown(in_.rest().substr(0, 1))));
    if (word == "*") return QueryNode();
    std::uint8_t edits = 0;
    for (; word.size() > 2 && word.front() == '%' && word.back() == '%' && edits <= 3; ++edits) {
      word = word.substr(1, word.size() - 2);
    }
    const bool is_prefix = EndsWithStar(word);
    WINNOW_ASSIGN(const auto value,
                  in_.ParameterOf(word.substr(0, word.size() - (is_prefix ? 1 : 0))));
    QueryNode node = WordsNode(value ? std::string(*value) : Unescaped(word), fields);
    node.words.edits = edits;
    node.words.swaps = true;
    node.words.has_wildcards = is_prefix || word.starts_with('*');
    if (node.words.has_wildcards)
      node.words.text = value ? PatternOf(*value, "") + '*' : PatternOf(word, "*");
    return node;
  }

  Failure NotOfType(const Field& field, std::string_view type) {
    return in_.Invalid(fmt::format("`{}` is not indexed as a {} field", Shown(field.alias), type));
  }

  Result<QueryNode> ParseFielded(std::size_t depth) {
    WINNOW_ASSIGN(const Field* field, in_.TakeField());
    if (field->type == FieldType::kNumeric && !in_.At(":")) return ParseComparison(*field);
    std::vector<const Field*> all = {field};
    while (in_.Take("|")) {
      WINNOW_ASSIGN(all.emplace_back(), in_.TakeField());
    }
    WINNOW_TRY(in_.Expect(":"));
    if (all.size() == 1 && in_.Take("{")) {
      if (field->type != FieldType::kTag) return NotOfType(*field, "tag");
      return ParseTags(*field);
    }
    if (all.size() == 1 && in_.Take("[")) {
      if (in_.TakeKeyword("VECTOR_RANGE")) return ParseWithin(*field);
      if (field->type != FieldType::kNumeric) return NotOfType(*field, "numeric");
      return ParseRange(*field);
    }
    TextPlaces places;
    for (const Field* each : all) {
      if (each->type != FieldType::kText) return NotOfType(*each, "text");
      places.push_back(each->text_place);
    }
    std::ranges::sort(places);
    WINNOW_ASSIGN(QueryNode node, ParseTerm(places, depth + 1));
    if (node.kind != NodeKind::kAll) return node;
    node.kind = NodeKind::kOr;
    for (const Field* each : all) {
      node.parts.push_back({NodeKind::kNot, {{.kind = NodeKind::kMissing, .field = each}}});
    }
    return node;
  }

  Result<QueryNode> ParseTags(const Field& field) {
    QueryNode node{.kind = NodeKind::kTags, .field = &field};
    do {
      if (in_.Take("\"")) {
        WINNOW_ASSIGN(const std::string_view quoted, in_.TakeQuoted('"'));
        node.tags.whole.push_back(Unescaped(quoted));
        continue;
      }
      if (in_.Take("w'")) {
        WINNOW_ASSIGN(const std::string_view quoted, in_.TakeQuoted('\''));
        node.tags.patterns.push_back(GlobOf(quoted, "*?"));
        continue;
      }
      std::string_view text = in_.TakeUntil("|}");
      const std::size_t last = text.find_last_not_of(kQuerySpaces);
      if (last == std::string_view::npos) return in_.Invalid("Expected a tag");
      text = text.substr(0, last + 1);
      const bool is_prefix = EndsWithStar(text);
      // A price such as $5 is a tag, unless there is such a parameter.
      const std::optional<std::string_view> value =
          in_.ParameterOf(text.substr(0, text.size() - (is_prefix ? 1 : 0))).value_or(std::nullopt);
      if (value ? is_prefix : GlobOf(text, "*") != GlobOf(text, "")) {
        node.tags.patterns.push_back(value ? GlobOf(*value, "") + '*' : GlobOf(text, "*"));
      } else {
        node.tags.whole.push_back(value ? std::string(*value) : Unescaped(text));
      }
    } while (in_.Take("|"));
    WINNOW_TRY(in_.Expect("}"));
    return node;
  }

  Result<double> ParseBound() {
    if (in_.At("-$") && in_.Take("-")) {
      WINNOW_ASSIGN(const double number, ParseBound());
      return -number;
    }
    WINNOW_ASSIGN(const std::string_view text, in_.TakeValue());
    if (const Result<double> number = keyspace::ParseNumeric(text)) return *number;
    return in_.Invalid(fmt::format("`{}` is not a number", Shown(text)));
  }

  Result<QueryNode> ParseRange(const Field& field) {
    QueryNode node{.kind = NodeKind::kRange, .field = &field};
    node.excludes_low = in_.Take("(");
    WINNOW_ASSIGN(node.high = node.low, ParseBound());
    if (in_.Take("]")) return node;
    in_.Take(",");
    node.excludes_high = in_.Take("(");
    WINNOW_ASSIGN(node.high, ParseBound());
    WINNOW_TRY(in_.Expect("]"));
    return node;
  }

  Result<QueryNode> ParseComparison(const Field& field) {
    for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
      if (!in_.Take(sign)) continue;
      WINNOW_ASSIGN(const double number, ParseBound());
      QueryNode node{.kind = NodeKind::kRange,
                     .field = &field,
                     .low = sign[0] == '<' ? -kInfinite : number,
                     .high = sign[0] == '>' ? kInfinite : number,
                     .excludes_low = sign == ">",
                     .excludes_high = sign == "<"};
      if (sign[0] == '!') return QueryNode{NodeKind::kNot, {std::move(node)}};
      return node;
    }
    return in_.Invalid("Expected `:`");
  }

  Result<VectorClause> ParseVectorOf(const Field& field) {
    if (field.type != FieldType::kVector) return NotOfType(field, "vector");
    if (!in_.At("$")) return in_.Invalid("Expected the $parameter of a vector");
    WINNOW_ASSIGN(const std::string_view blob, in_.TakeValue());
    const Result<Value> vector = keyspace::VectorOf(blob, field);
    if (!vector)
      return Refuse("Error parsing vector similarity parameters: query {}", vector.error().message);
    return VectorClause{&field, {vector->floats().begin(), vector->floats().end()}, {}, {}};
  }

  Result<QueryNode> ParseWithin(const Field& field) {
    QueryNode node{.kind = NodeKind::kWithin, .field = &field};
    WINNOW_ASSIGN(node.high, ParseBound());
    WINNOW_ASSIGN(node.near, ParseVectorOf(field));
    WINNOW_TRY(in_.Expect("]"));
    return node;
  }

  Result<std::int64_t> ParseCount(std::string_view name, std::int64_t least, std::int64_t most) {
    WINNOW_ASSIGN(const std::string_view text, in_.TakeValue());
    const Result<std::int64_t> count = ParseInteger(text);
    if (count && *count >= least && *count <= most) return *count;
    return in_.Invalid(fmt::format("{} must be an integer from {} to {}", name, least, most));
  }

  // `name` has been taken. The plan of a filtered search, and how far a range looks, are the
  // engine's to choose.
  Result<void> ParseVectorOption(std::string_view name, VectorClause& clause) {
    if (IsOneOf(name, {"as", "yield_distance_as"})) {
      WINNOW_ASSIGN(clause.alias, in_.TakeValue());
    } else if (IsOneOf(name, {"ef_runtime"})) {
      WINNOW_ASSIGN(clause.ef, ParseCount("EF_RUNTIME", 1, kEfMax));
    } else if (IsOneOf(name, {"hybrid_policy"})) {
      WINNOW_ASSIGN(const std::string_view policy, in_.TakeValue());
      clause.is_exact = SameWord(policy, "ADHOC_BF");
      if (!clause.is_exact && !SameWord(policy, "BATCHES"))
        return in_.Invalid("HYBRID_POLICY must be ADHOC_BF or BATCHES");
    } else if (IsOneOf(name, {"batch_size", "epsilon"})) {
      WINNOW_TRY(ParseBound());
    } else {
      return in_.Invalid(fmt::format("Unexpected argument `{}`", Shown(name)));
    }
    return {};
  }

  Result<void> ParseAttributes(QueryNode& node, VectorClause* clause) {
    while (!in_.Take("}")) {
      WINNOW_TRY(in_.Expect("$"));
      const std::string_view name = in_.TakeUntil(" \t:");
      WINNOW_TRY(in_.Expect(":"));
      if (IsOneOf(name, {"weight"})) {
        WINNOW_ASSIGN(const double weight, ParseBound());
        if (weight < 0 || weight > 1e6) return in_.Invalid("$weight must be from 0 to 1000000");
        node.weight *= weight;
      } else if (IsOneOf(name, {"slop"})) {
        WINNOW_ASSIGN(node.slop, ParseCount("$slop", -1, std::numeric_limits<std::int32_t>::max()));
      } else if (IsOneOf(name, {"inorder"})) {
        node.in_order = in_.TakeKeyword("true");
        if (!*node.in_order && !in_.TakeKeyword("false"))
          return in_.Invalid("Expected true or false");
      } else if (clause != nullptr) {
        WINNOW_TRY(ParseVectorOption(name, *clause));
      } else {
        return in_.Invalid(fmt::format("The attribute ${} is not supported here", Shown(name)));
      }
      if (!in_.At("}")) WINNOW_TRY(in_.Expect(";"));
    }
    return {};
  }

  Result<void> ParseKnn(ParsedQuery& query) {
    WINNOW_TRY(in_.Expect("["));
    if (!in_.TakeKeyword("KNN")) return in_.Invalid("Expected KNN");
    WINNOW_ASSIGN(query.k, ParseCount("KNN's k", 0, kKMax));
    WINNOW_TRY(limits_.CheckK(query.k));
    WINNOW_TRY(in_.Expect("@"));
    WINNOW_ASSIGN(const Field* field, in_.TakeField());
    WINNOW_ASSIGN(query.knn, ParseVectorOf(*field));
    query.knn->alias = fmt::format("__{}_score", field->alias);
    while (!in_.Take("]")) {
      WINNOW_ASSIGN(const std::string_view name, in_.TakeValue());
      WINNOW_TRY(ParseVectorOption(name, *query.knn));
    }
    if (!in_.Take("=>")) return {};
    WINNOW_TRY(in_.Expect("{"));
    return ParseAttributes(query.filter, &*query.knn);
  }

  QueryScanner in_;
  const Limits& limits_;
  std::size_t terms_ = 0;
};

}  // namespace

Result<ParsedQuery> ParseQuery(std::string_view text, const keyspace::Index& index,
                               const QueryParameters& parameters, const Limits& limits) {
  if (text.size() > kQueryBytesMax)
    return Refuse("The query has {} bytes, and the limit is {}", text.size(), kQueryBytesMax);
  return QueryParser(text, index, parameters, limits).Run();
}

}  // namespace winnow::valkey
