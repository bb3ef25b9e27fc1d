#include "table/part.h"

#include "table/tail_text.h"
#include "text/index_file.h"

namespace winnow {

Result<std::shared_ptr<const FieldIndex>> Part::FindWords(ColumnId column,
                                                          std::uint32_t rows) const {
  if (tail_text != nullptr) return tail_text->Find(column, rows);
  return segment != nullptr && segment->words != nullptr ? segment->words->Find(column) : nullptr;
}

}  // namespace winnow
