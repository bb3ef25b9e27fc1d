#include "transfer/records.h"

#include "expr/collation.h"
#include "transfer/spellings.h"

namespace winnow::transfer {

std::string ColumnNameOf(std::string_view heading) {
  std::string name;
  bool has_gap = false;
  for (const char letter : WithPlainMarks(heading)) {
    const char folded = FoldCase(letter);
    const bool is_kept = (folded >= 'a' && folded <= 'z') || (folded >= '0' && folded <= '9') ||
                         folded == '_' || (folded & 0x80) != 0;
    if (is_kept && has_gap && !name.empty()) name += '_';
    if (is_kept) name += folded;
    has_gap = !is_kept;
  }
  return name;
}

}  // namespace winnow::transfer
