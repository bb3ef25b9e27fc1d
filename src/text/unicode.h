// What the tokenizer asks of ICU. Each may throw std::bad_alloc.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace winnow {

enum class CharacterKind : std::uint8_t {
  kSeparator,
  kLetter,     // Or a digit.
  kMark,       // It belongs to the letter before it.
  kIdeograph,  // Of Chinese, Japanese or Korean.
};

// Of a folded character.
CharacterKind KindOfCharacter(char32_t code);

// Whether it must be folded together with the character before it.
bool JoinsPreviousCharacter(char32_t code);

// Whether what it folds to is no part of the words beside it, as with ™ and ½.
bool CharacterStandsApart(char32_t code);

// Applies NFKC_Casefold. The accents that may be dropped are those of Latin and Greek letters and
// of ё, and the vowel points of Hebrew and Arabic.
std::u32string FoldCharacters(std::u32string_view characters, bool keeps_accents);

// Such as 1500 for 15.0.
std::uint32_t UnicodeVersion();

}  // namespace winnow
