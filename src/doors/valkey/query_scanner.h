#pragma once

#include <string>
#include <string_view>

#include "doors/valkey/query_syntax.h"

namespace winnow::valkey {

// The smallest parts of a query.
class QueryScanner {
 public:
  // All must outlive it.
  QueryScanner(std::string_view text, const keyspace::Index& index,
               const QueryParameters& parameters)
      : text_(text), rest_(text), index_(index), parameters_(parameters) {}

  // These four pass spaces first. A keyword ignores case, and is followed by no letter.
  bool AtEnd();
  bool At(std::string_view token);
  bool Take(std::string_view token);
  bool TakeKeyword(std::string_view keyword);
  Result<void> Expect(std::string_view token);

  // Up to any of `ends` that no backslash is before, with its backslashes.
  std::string_view TakeUntil(std::string_view ends);
  // A word of text, likewise. It may be empty.
  std::string_view TakeWord();
  // What follows an opening quote, likewise.
  Result<std::string_view> TakeQuoted(char quote);
  // A plain token, or the value of a $parameter.
  Result<std::string_view> TakeValue();
  // The parameter that `token` names, if it starts with $.
  Result<std::optional<std::string_view>> ParameterOf(std::string_view token) const;
  // After its @.
  Result<const keyspace::Field*> TakeField();

  [[nodiscard]] std::string_view rest() const { return rest_; }
  void Rewind(std::string_view rest) { rest_ = rest; }

  [[nodiscard]] Failure Invalid(std::string_view cause) const;

 private:
  void SkipSpaces();

  const std::string_view text_;
  std::string_view rest_;
  const keyspace::Index& index_;
  const QueryParameters& parameters_;
};

inline constexpr std::string_view kQuerySpaces = " \t\r\n";

std::string Unescaped(std::string_view text);
// Whether its last byte is a * with no backslash before it.
bool EndsWithStar(std::string_view text);

}  // namespace winnow::valkey
