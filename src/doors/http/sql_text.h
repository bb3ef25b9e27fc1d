// Putting SQL together so that nothing which a user wrote can change its structure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "doors/http/json_input.h"
#include "expr/value.h"

namespace winnow::http {

// A statement or a part of one, with the values of its marks.
struct Sql {
  Sql() = default;
  explicit Sql(std::string start) : text(std::move(start)) {}

  // Only the door's own words, and what Quoted() gives.
  Sql& operator<<(std::string_view words);
  Sql& operator<<(Value value);
  Sql& operator<<(const Sql& part);
  // Adds `separator`, unless there is nothing before it.
  Sql& Then(std::string_view separator) { return empty() ? *this : *this << separator; }

  [[nodiscard]] bool empty() const { return text.empty(); }

  std::string text;
  std::vector<Value> parameters;
};

// A request can make a part of itself be repeated, as it does with each use of an expression's
// name. This bounds the `bytes` that one of its keys has grown to.
Result<void> CheckGrowth(std::size_t bytes, const Json& place);

// Errors are about `place`.
Result<std::string> Quoted(std::string_view name, const Json& place);

// What a request may name: columns, paths into JSON, scores, and its own expressions.
class Operands {
 public:
  struct Defined {
    std::string name;
    std::string alias;       // Quoted.
    std::string expression;  // In parentheses.
  };

  // `source` is a string of SQL, which must be one expression.
  Result<void> Define(const std::string& name, const Json& source);
  [[nodiscard]] const std::vector<Defined>& defined() const { return defined_; }
  [[nodiscard]] const Defined* Find(std::string_view name) const;  // Or null.

  Result<std::string> Resolve(std::string_view name, const Json& place) const;
  Result<std::string> Resolve(const Json& name) const;

 private:
  std::vector<Defined> defined_;
};

}  // namespace winnow::http
