// A request's "query", as the two things that WHERE joins: one MATCH, and a filter.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "doors/http/json_input.h"
#include "doors/http/sql_text.h"

namespace winnow::http {

// With no texts and no filter, every row passes.
struct Condition {
  std::vector<std::string> texts;  // All must match. Each is like (a) or -(a).
  Sql filter;                      // It may stand beside AND as it is.
  bool is_no_row = false;          // The filter is FALSE, so this joins either kind.

  void Add(const Condition& other);
};

// One request's.
class ConditionReader {
 public:
  // `operands` must outlive it. For a write, text with no words is an error, and not every row.
  ConditionReader(const Operands& operands, bool is_for_write)
      : operands_(operands), is_for_write_(is_for_write) {}

  Result<Condition> Read(const Json& query);
  // The argument of MATCH. The condition must have texts.
  Result<Value> TextOf(const Condition& condition) const;
  [[nodiscard]] bool IsLoneQueryString(const Condition& condition) const {
    return condition.texts.size() == 1 && condition.texts[0] == query_string_;
  }

  // Whether MATCH needs not_terms_only_allowed.
  [[nodiscard]] bool negates() const { return negates_; }
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  Result<Condition> ReadText(const Json& place, std::string text) const;
  Result<Condition> ReadQueryString(const Json& given);
  Result<Condition> ReadClause(const Member& clause);
  Result<Condition> ReadFilter(std::string_view kind, const Member& field) const;
  Result<Condition> ReadBool(const Json& given);
  Result<std::vector<Condition>> ReadList(const std::optional<Json>& given);
  Result<void> AddOptional(const Json& place, const std::vector<Condition>& parts, Condition& all);

  const Operands& operands_;
  const bool is_for_write_;
  bool negates_ = false;
  std::size_t grown_bytes_ = 0;
  std::string query_string_;        // The latest, in parentheses.
  std::optional<Json> unbalanced_;  // One that cannot be combined with other text.
  std::string warning_;
};

// `subject` IN the values of an array.
Result<Sql> AmongValues(const std::string& subject, const Json& values);

}  // namespace winnow::http
