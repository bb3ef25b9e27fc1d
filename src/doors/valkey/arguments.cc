#include "doors/valkey/arguments.h"

#include <fmt/format.h>

#include <charconv>

#include "base/text.h"
#include "expr/parse.h"

namespace winnow::valkey {

std::string Shown(std::string_view text) {
  constexpr std::size_t kBytesMax = 128;
  return Printable(Abridged(text, kBytesMax));
}

std::optional<std::int64_t> ToInteger(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0') return std::nullopt;
  return value;
}

Result<std::int64_t> IntegerOf(std::string_view text) {
  if (const std::optional<std::int64_t> value = ToInteger(text)) return *value;
  return Refuse("value is not an integer or out of range");
}

bool Arguments::Take(std::string_view keyword) {
  if (rest_.empty() || !SameWord(rest_[0], keyword)) return false;
  keyword_ = keyword;
  rest_ = rest_.subspan(1);
  return true;
}

Result<std::string_view> Arguments::Word() {
  if (rest_.empty()) return Refuse("Missing argument for {}", keyword_);
  return std::exchange(rest_, rest_.subspan(1))[0];
}

Result<std::int64_t> Arguments::Integer(std::int64_t least, std::int64_t most) {
  WINNOW_ASSIGN(const std::string_view word, Word());
  const Result<std::int64_t> value = ParseInteger(word);
  if (value && *value >= least && *value <= most) return *value;
  return Refuse("Bad argument for {}: `{}` is not an integer from {} to {}", keyword_, Shown(word),
                least, most);
}

Result<double> Arguments::Real() {
  WINNOW_ASSIGN(const std::string_view word, Word());
  if (const Result<double> value = ParseDouble(word)) return *value;
  return Refuse("Bad argument for {}: `{}` is not a number", keyword_, Shown(word));
}

Result<Strings> Arguments::Counted() {
  WINNOW_ASSIGN(const std::int64_t count, Integer(0, std::numeric_limits<std::int32_t>::max()));
  if (count > std::ssize(rest_)) {
    return Refuse("Missing argument for {}: it announces {}, and {} follow", keyword_, count,
                  rest_.size());
  }
  return std::exchange(rest_, rest_.subspan(count)).first(count);
}

Result<std::size_t> Arguments::Choice(std::initializer_list<std::string_view> choices) {
  WINNOW_ASSIGN(const std::string_view word, Word());
  for (const std::string_view& choice : choices) {
    if (SameWord(word, choice)) return static_cast<std::size_t>(&choice - choices.begin());
  }
  return Refuse("Unknown argument `{}` for {}: it takes {}", Shown(word), keyword_,
                fmt::join(choices, ", "));
}

}  // namespace winnow::valkey
