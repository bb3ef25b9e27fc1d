// What the readers of text formats share.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/ascii.h"
#include "base/utf8.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::codec {

// These take from the front of `rest`.

template <class Predicate>
constexpr std::string_view TakeWhile(std::string_view& rest, Predicate accepts) {
  std::size_t size = 0;
  while (size < rest.size() && accepts(rest[size])) ++size;
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

constexpr void SkipSpaces(std::string_view& rest) { TakeWhile(rest, IsSpace); }

constexpr bool Take(std::string_view& rest, char letter) {
  if (!rest.starts_with(letter)) return false;
  rest.remove_prefix(1);
  return true;
}

// Takes a plus or a minus if there is one, and says whether it was a minus.
constexpr bool TakeSign(std::string_view& rest) { return !Take(rest, '+') && Take(rest, '-'); }

// The number that `digits` spell, or 10^18 if it is more.
constexpr std::int64_t SaturatedNumber(std::string_view digits) {
  constexpr std::int64_t kMost = 1'000'000'000'000'000'000;
  std::int64_t number = 0;
  for (const char digit : digits) {
    if (number >= kMost / 10) return kMost;
    number = number * 10 + (digit - '0');
  }
  return number;
}

// Of UTF-8.
constexpr std::string_view FirstCharacters(std::string_view text, std::size_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) {
    rest.remove_prefix(1);
    TakeWhile(rest, ContinuesCharacter);
  }
  return text.substr(0, text.size() - rest.size());
}

inline Failure InvalidSyntax(std::string_view type, std::string_view text,
                             std::string detail = {}) {
  return Raise(Diagnosis{"22P02", std::move(detail)},
               fmt::format("invalid input syntax for type {}: \"{}\"", type, text));
}

}  // namespace winnow::pg::codec
