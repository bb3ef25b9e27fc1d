#include "transfer/records.h"

#include "sql/postgres/functions/letter_case.h"
#include "transfer/spellings.h"

namespace winnow::transfer {

std::string ColumnNameOf(std::string_view heading) {
  std::string name;
  bool has_gap = false;
  for (const char letter :
       pg::builtin::InCase(pg::builtin::LetterCase::kLower, WithPlainMarks(heading))) {
    const bool is_kept = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
                         letter == '_' || (letter & 0x80) != 0;
    if (is_kept && has_gap && !name.empty()) name += '_';
    if (is_kept) name += letter;
    has_gap = !is_kept;
  }
  return name;
}

}  // namespace winnow::transfer
