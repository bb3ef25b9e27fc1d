#include "sql/postgres/syntax/escapes.h"

#include <cstdint>

#include "base/ascii.h"
#include "base/utf8.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::grammar {
namespace {

// Takes up to `count_max` digits from the front of `text`.
char32_t TakeDigits(std::string_view& text, int base, std::size_t count_max) {
  char32_t value = 0;
  for (; count_max > 0 && !text.empty() && HexValue(text[0]) < base; --count_max) {
    value = value * base + HexValue(text[0]);
    text.remove_prefix(1);
  }
  return value;
}

// `text` starts with the u or U.
Result<char32_t> TakeCodeUnit(std::string_view& text) {
  const std::size_t count = text[0] == 'u' ? 4 : 8;
  text.remove_prefix(1);
  const std::size_t before = text.size();
  const char32_t unit = TakeDigits(text, 16, count);
  if (before - text.size() == count) return unit;
  return Raise({.state = "22025", .hint = "Unicode escapes must be \\uXXXX or \\UXXXXXXXX."},
               "invalid Unicode escape");
}

Result<char32_t> TakeCodePoint(std::string_view& text) {
  WINNOW_ASSIGN(const char32_t first, TakeCodeUnit(text));
  if (first == 0 || first > 0x10FFFF) return Raise("42601", "invalid Unicode escape value");
  if (first < 0xD800 || first > 0xDFFF) return first;
  if (first < 0xDC00 && (text.starts_with("\\u") || text.starts_with("\\U"))) {
    text.remove_prefix(1);
    WINNOW_ASSIGN(const char32_t second, TakeCodeUnit(text));
    if (second >= 0xDC00 && second <= 0xDFFF) {
      return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
    }
  }
  return Raise("42601", "invalid Unicode surrogate pair");
}

}  // namespace

Result<std::string> ReplaceEscapes(std::string_view text) {
  constexpr std::string_view kLetters = "bfnrtv";
  constexpr std::string_view kControls = "\b\f\n\r\t\v";
  std::string out;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
    out += text.substr(0, at);
    text.remove_prefix(at + 1);
    const char c = text[0];
    if (c == 'u' || c == 'U') {
      WINNOW_ASSIGN(const char32_t code_point, TakeCodePoint(text));
      AppendCharacter(code_point, out);
    } else if (HexValue(c) < 8) {
      out += static_cast<char>(TakeDigits(text, 8, 3));
    } else {
      text.remove_prefix(1);
      if (c == 'x' && !text.empty() && HexValue(text[0]) < 16) {
        out += static_cast<char>(TakeDigits(text, 16, 2));
      } else {
        const std::size_t control = kLetters.find(c);
        out += control == std::string_view::npos ? c : kControls[control];
      }
    }
  }
  out += text;
  WINNOW_TRY(CheckText(out));
  return out;
}

}  // namespace winnow::pg::grammar
