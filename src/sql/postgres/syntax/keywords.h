// Which words may serve as which names without quotes.
#pragma once

#include <cstdint>
#include <string_view>

namespace winnow::pg::grammar {

enum class WordClass : std::uint8_t {
  kFree,
  kColumnOnly,    // It may name anything but a function or a type.
  kFunctionOnly,  // It may name only those.
  kReserved,
};

// `word` is in lower case.
WordClass ClassOfWord(std::string_view word);
// Whether it can be a result column's name only after AS.
bool LabelNeedsAs(std::string_view word);

// Whether `word` is one of `words`, which single spaces separate.
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace winnow::pg::grammar
