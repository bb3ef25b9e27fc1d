#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace winnow {

inline constexpr char32_t kReplacementCharacter = 0xfffd;

constexpr bool ContinuesCharacter(char byte) { return (byte & 0xc0) == 0x80; }

inline std::size_t CountCharacters(std::string_view text) {
  std::size_t count = 0;
  for (const char byte : text) count += ContinuesCharacter(byte) ? 0 : 1;
  return count;
}

// The character at `at`, which it moves past. A bad byte gives kReplacementCharacter.
inline char32_t TakeCharacter(std::string_view text, std::size_t& at) {
  const auto lead = static_cast<unsigned char>(text[at++]);
  if (lead < 0x80) return lead;
  const std::size_t more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  if (lead < 0xc2 || lead > 0xf4 || more > text.size() - at) return kReplacementCharacter;
  char32_t code = lead & (0x3f >> more);
  for (std::size_t i = 0; i < more; ++i) {
    if (!ContinuesCharacter(text[at + i])) return kReplacementCharacter;
    code = (code << 6) | (text[at + i] & 0x3f);
  }
  const char32_t least = more == 3 ? 0x10000 : more == 2 ? 0x800 : 0x80;
  if (code < least || code > 0x10ffff || (code >> 11) == 0x1b) return kReplacementCharacter;
  at += more;
  return code;
}

inline void AppendCharacter(char32_t code, std::string& text) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((more == 0 ? 0 : 0xff80U >> more) | (code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

}  // namespace winnow
