#include "doors/http/conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "doors/http/match_text.h"
#include "expr/parse.h"
#include "sql/common/limits.h"
#include "sql/match_syntax.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

bool IsEveryRow(const Condition& one) { return one.texts.empty() && one.filter.empty(); }
bool HasText(const Condition& one) { return !one.texts.empty(); }
bool HasFilter(const Condition& one) { return !one.filter.empty(); }

Condition NoRow() { return {{}, Sql("FALSE"), true}; }

std::string OperandOf(const std::vector<std::string>& texts) {
  if (texts.size() == 1 && texts[0].starts_with('(')) return texts[0];
  return fmt::format("({})", fmt::join(texts, " "));
}

Result<Condition> AnyOf(const Json& place, std::vector<Condition> parts) {
  std::erase_if(parts, [](const Condition& part) { return part.is_no_row; });
  if (parts.empty()) return NoRow();
  Condition any;
  if (std::ranges::any_of(parts, IsEveryRow)) return any;
  if (std::ranges::none_of(parts, HasText)) {
    for (const Condition& part : parts)
      any.filter << (any.filter.empty() ? "(" : " OR ") << part.filter;
    any.filter << ")";
    return any;
  }
  if (parts.size() == 1) return parts[0];
  if (std::ranges::any_of(parts, HasFilter)) {
    return place.Refuse("text and attribute filters can be joined only by must");
  }
  std::vector<std::string> operands(parts.size());
  std::ranges::transform(parts, operands.begin(), OperandOf, &Condition::texts);
  any.texts = {fmt::format("({})", fmt::join(operands, " | "))};
  return any;
}

Result<Condition> Negated(const Json& place, const Condition& part) {
  if (IsEveryRow(part)) return NoRow();
  Condition negated;
  if (part.is_no_row) return negated;
  if (HasText(part) && HasFilter(part)) {
    return place.Refuse("text and attribute filters can be negated only apart");
  }
  if (HasText(part)) {
    negated.texts = {"-" + OperandOf(part.texts)};
  } else {
    // A row whose value is NULL does not match the part, so it passes.
    negated.filter << "NOT COALESCE(" << part.filter << ", FALSE)";
  }
  return negated;
}

Result<Sql> WithinRange(const std::string& subject, const Json& given) {
  WINNOW_ASSIGN(Keys keys, Keys::Of(given));
  Sql bounds;
  for (const auto& [key, symbol] :
       {std::pair{"gt", " > "}, {"gte", " >= "}, {"lt", " < "}, {"lte", " <= "}}) {
    const std::optional<Json> bound = keys.Take(key);
    if (!bound) continue;
    WINNOW_ASSIGN(Value value, bound->Scalar());
    bounds.Then(" AND ") << subject << symbol << std::move(value);
  }
  WINNOW_TRY(keys.Finish());
  if (bounds.empty()) return given.Refuse("it needs gt, gte, lt or lte");
  // One member of a set must pass both.
  if (bounds.text == subject + " >= ? AND " + subject + " <= ?") {
    bounds.text = subject + " BETWEEN ? AND ?";
  }
  return bounds;
}

}  // namespace

void Condition::Add(const Condition& other) {
  texts.insert(texts.end(), other.texts.begin(), other.texts.end());
  is_no_row = is_no_row || other.is_no_row;
  if (HasFilter(other)) filter.Then(" AND ") << other.filter;
}

Result<Sql> AmongValues(const std::string& subject, const Json& values) {
  if (values.kind() != JsonKind::kArray) return values.Refuse("expected an array");
  // Whole numbers go as one set, so that there may be more of them than of parameters.
  std::vector<std::int64_t> integers;
  Sql list;
  for (JsonItems items(values.text()); items.Next();) {
    WINNOW_ASSIGN(Value value, values.Part(items.value()).Scalar());
    if (value.type() == Type::kInt) {
      integers.push_back(value.integer());
    } else {
      list.Then(", ") << std::move(value);
    }
    if (integers.size() > sql::kListNumbersMax || list.parameters.size() > sql::kParametersMax) {
      return values.Refuse(fmt::format("it has over {} whole numbers, or {} other values",
                                       WithCommas(sql::kListNumbersMax),
                                       WithCommas(sql::kParametersMax)));
    }
  }
  if (!integers.empty()) list.Then(", ") << Value::IntSet(std::move(integers));
  if (list.empty()) return Sql("FALSE");
  return Sql(subject) << " IN (" << list << ")";
}

Result<Condition> ConditionReader::Read(const Json& query) {
  WINNOW_ASSIGN(const std::vector<Member> clauses, query.Members());
  Condition all;
  bool has_clause = false;
  for (const Member& clause : clauses) {
    if (clause.value.kind() == JsonKind::kNull) continue;
    WINNOW_ASSIGN(const Condition one, ReadClause(clause));
    all.Add(one);
    has_clause = true;
  }
  if (is_for_write_ && !has_clause) return query.Refuse("it is empty; match_all is every row");
  return all;
}

Result<Value> ConditionReader::TextOf(const Condition& condition) const {
  if (unbalanced_ && !IsLoneQueryString(condition)) {
    return unbalanced_->Refuse("its parentheses or quotes do not pair up");
  }
  // Without its outer parentheses, so that an error's place in a lone query_string is the user's.
  const std::string operand = OperandOf(condition.texts);
  return Value::String(operand.substr(1, operand.size() - 2));
}

Result<Condition> ConditionReader::ReadText(const Json& place, std::string text) const {
  if (!text.empty()) return Condition{{std::move(text)}, {}};
  if (is_for_write_) return place.Refuse("it has no words; match_all is every row");
  return Condition();
}

Result<Condition> ConditionReader::ReadQueryString(const Json& given) {
  WINNOW_ASSIGN(const std::string text, given.String());
  if (sql::IsBlankMatch(text)) return ReadText(given, {});
  if (!IsSelfContained(text)) unbalanced_ = given;
  query_string_ = "(" + text + ")";
  return ReadText(given, query_string_);
}

Result<Condition> ConditionReader::ReadClause(const Member& clause) {
  const std::string& kind = clause.key;
  if (kind == "bool") return ReadBool(clause.value);
  if (kind == "query_string") return ReadQueryString(clause.value);
  if (kind == "match_all") return Condition();
  const bool is_text = kind == "match" || kind == "match_phrase";
  if (!is_text && kind != "equals" && kind != "in" && kind != "range") {
    return clause.value.Refuse(
        "expected match, match_phrase, query_string, match_all, bool, equals, in or range");
  }
  WINNOW_ASSIGN(const std::vector<Member> fields, clause.value.Members());
  if (fields.empty()) return clause.value.Refuse("it names no field");
  Condition all;
  for (const Member& field : fields) {
    std::string text;
    if (is_text) {
      WINNOW_ASSIGN(text, MatchOfWords(field.key, field.value, kind != "match"));
    }
    WINNOW_ASSIGN(const Condition one,
                  is_text ? ReadText(field.value, std::move(text)) : ReadFilter(kind, field));
    WINNOW_TRY(CheckGrowth(grown_bytes_ += one.filter.text.size(), field.value));
    all.Add(one);
  }
  return all;
}

Result<Condition> ConditionReader::ReadFilter(std::string_view kind, const Member& field) const {
  const std::string_view name = field.key;
  const std::string_view start = name.substr(0, 4);
  const bool is_quantified = IsOneOf(start, {"any(", "all("}) && name.ends_with(')');
  WINNOW_ASSIGN(
      std::string subject,
      operands_.Resolve(is_quantified ? name.substr(4, name.size() - 5) : name, field.value));
  if (is_quantified) subject = fmt::format("{}{})", start, subject);
  Condition condition;
  if (kind != "equals") {
    WINNOW_ASSIGN(condition.filter,
                  (kind == "in" ? AmongValues : WithinRange)(subject, field.value));
  } else if (field.value.kind() == JsonKind::kNull) {
    condition.filter << subject << " IS NULL";
  } else {
    WINNOW_ASSIGN(Value value, field.value.Scalar());
    condition.filter << subject << " = " << std::move(value);
  }
  return condition;
}

Result<std::vector<Condition>> ConditionReader::ReadList(const std::optional<Json>& given) {
  std::vector<Condition> parts;
  if (!given) return parts;
  WINNOW_ASSIGN(const std::vector<Json> queries, given->List());
  for (const Json& query : queries) {
    WINNOW_ASSIGN(parts.emplace_back(), Read(query));
  }
  return parts;
}

// They choose no rows, and their text adds to the score.
Result<void> ConditionReader::AddOptional(const Json& place, const std::vector<Condition>& parts,
                                          Condition& all) {
  if (is_for_write_) {
    return place.Refuse("beside must, it needs \"minimum_should_match\": 1, or it chooses no rows");
  }
  if (std::ranges::any_of(parts, HasFilter)) {
    warning_ =
        place.Refuse("beside must, its filters have no effect without \"minimum_should_match\": 1")
            .value()
            .message;
  }
  std::vector<std::string> operands;
  for (const Condition& part : parts) {
    if (HasText(part) && !part.is_no_row) operands.push_back(OperandOf(part.texts));
  }
  if (operands.empty()) return {};
  const std::string any = fmt::format("({})", fmt::join(operands, " | "));
  WINNOW_TRY(CheckGrowth(grown_bytes_ += any.size(), place));
  negates_ = negates_ || !HasText(all);
  all.texts = {HasText(all) ? fmt::format("({} MAYBE {})", OperandOf(all.texts), any)
                            : fmt::format("({0} | (-{0}))", any)};
  return {};
}

Result<Condition> ConditionReader::ReadBool(const Json& given) {
  WINNOW_ASSIGN(Keys keys, Keys::Of(given));
  const std::optional<Json> should = keys.Take("should");
  const std::optional<Json> must_not = keys.Take("must_not");
  Condition all;
  bool needs_should = true;
  for (const char* key : {"must", "filter"}) {
    WINNOW_ASSIGN(const std::vector<Condition> parts, ReadList(keys.Take(key)));
    for (const Condition& part : parts) all.Add(part);
    needs_should = needs_should && parts.empty();
  }
  if (const std::optional<Json> least = keys.Take("minimum_should_match")) {
    if (least->text() != "1") return least->Refuse("it can only be 1");
    needs_should = true;
  }
  WINNOW_TRY(keys.Finish());

  WINNOW_ASSIGN(const std::vector<Condition> choices, ReadList(should));
  if (!choices.empty() && needs_should) {
    WINNOW_ASSIGN(const Condition any, AnyOf(*should, choices));
    all.Add(any);
  }
  if (!choices.empty() && !needs_should) WINNOW_TRY(AddOptional(*should, choices, all));
  WINNOW_ASSIGN(const std::vector<Condition> unwanted, ReadList(must_not));
  for (const Condition& part : unwanted) {
    WINNOW_ASSIGN(const Condition negated, Negated(*must_not, part));
    all.Add(negated);
    negates_ = negates_ || HasText(part);
  }
  if (is_for_write_ && needs_should && choices.empty() && unwanted.empty() && IsEveryRow(all)) {
    return given.Refuse("it is empty; match_all is every row");
  }
  return all;
}

}  // namespace winnow::http
