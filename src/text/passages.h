#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "text/text_query.h"

namespace winnow {

struct ShownWord {
  static constexpr std::uint32_t kNoWord = ~0U;

  std::size_t begin;  // Its bytes in the text. Words are in order, and do not overlap.
  std::size_t end;
  bool is_marked = false;
  std::uint32_t query_word = kNoWord;  // Which word of the query it is, if it is one.
};

// The text with tags around its marked words, of which there are some. If it is too long, passages
// are chosen to show first each word of the query, then the words around those, then more matches.
std::string FormatPassages(std::string_view text, std::span<const ShownWord> words,
                           const HighlightOptions& options);

// As much of the start as fits, up to the end of a word if that can be.
std::string FormatStart(std::string_view text, std::span<const ShownWord> words,
                        const HighlightOptions& options);

}  // namespace winnow
