// Reading a command's arguments, and refusing them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ascii.h"
#include "base/result.h"

namespace winnow::valkey {

using Strings = std::span<const std::string_view>;

template <class... Args>
Failure Refuse(fmt::format_string<Args...> format, Args&&... args) {
  return Fail(ErrorCode::kInvalidInput, format, std::forward<Args>(args)...);
}
inline Failure SyntaxError() { return Refuse("syntax error"); }

// The start of a client's text, on one line, for a message.
std::string Shown(std::string_view text);

// Only as it would be printed: no spaces, no + and no zeros in front.
std::optional<std::int64_t> ToInteger(std::string_view text);
Result<std::int64_t> IntegerOf(std::string_view text);

// Those that are still to be read. Keywords ignore case.
class Arguments {
 public:
  explicit Arguments(Strings words) : rest_(words) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::size_t size() const { return rest_.size(); }
  [[nodiscard]] std::string_view front() const {
    return rest_.empty() ? std::string_view() : rest_[0];
  }

  // If it is next.
  bool Take(std::string_view keyword);
  // These say what the last keyword lacks, if they fail.
  Result<std::string_view> Word();
  Result<std::int64_t> Integer(std::int64_t least, std::int64_t most);
  Result<double> Real();
  // A number, and then that many.
  Result<Strings> Counted();
  // The place of the next among `choices`.
  Result<std::size_t> Choice(std::initializer_list<std::string_view> choices);

  [[nodiscard]] Failure Unexpected() const {
    return Refuse("Unexpected argument `{}`", Shown(front()));
  }
  [[nodiscard]] Failure Unsupported() const {
    return Fail(ErrorCode::kUnsupported, "{} is not supported", Shown(front()));
  }

 private:
  Strings rest_;
  std::string_view keyword_ = "the command";
};

}  // namespace winnow::valkey
