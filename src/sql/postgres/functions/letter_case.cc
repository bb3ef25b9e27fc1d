#include "sql/postgres/functions/letter_case.h"

#include <unicode/uchar.h>

#include "base/utf8.h"

namespace winnow::pg::builtin {

std::string InCase(LetterCase wanted, std::string_view text) {
  std::string changed;
  changed.reserve(text.size());
  bool is_upper = wanted != LetterCase::kLower;
  for (std::size_t at = 0; at < text.size();) {
    const auto code = static_cast<UChar32>(TakeCharacter(text, at));
    AppendCharacter(static_cast<char32_t>(is_upper ? u_toupper(code) : u_tolower(code)), changed);
    if (wanted == LetterCase::kTitle) is_upper = u_isalnum(code) == 0;
  }
  return changed;
}

}  // namespace winnow::pg::builtin
