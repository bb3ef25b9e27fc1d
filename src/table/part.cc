#include "table/part.h"

#include "table/tail_text.h"
#include "text/index_file.h"

namespace winnow {

std::size_t Part::derived_bytes() const {
  std::size_t bytes = tail_text != nullptr ? tail_text->bytes() : 0;
  for (const std::shared_ptr<const TailCodes>& codes : tail_codes) {
    bytes += codes->encoded_rows() * codes->codebook()->record_bytes();
  }
  return bytes;
}

Result<std::shared_ptr<const FieldIndex>> Part::FindWords(ColumnId column,
                                                          std::uint32_t rows) const {
  if (tail_text != nullptr) return tail_text->Find(column, rows);
  return segment != nullptr && segment->words != nullptr ? segment->words->Find(column) : nullptr;
}

}  // namespace winnow
