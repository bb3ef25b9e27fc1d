#include "query/batch_pace.h"

#include <algorithm>

#include "column/column_format.h"

namespace winnow {

Result<void> BatchPace::Note(const RowBatch& given) {
  constexpr std::size_t kUncountedBytes = 4 * kBytes;
  std::size_t bytes = 1;
  std::size_t copied = 0;
  std::size_t widest_row = 0;  // At most.
  for (const Batch* values : given.columns) {
    bytes += values->size() * sizeof(double);
    if (HoldingOf(values->type) != Holding::kBytes) continue;
    std::size_t widest = 0;
    for (const std::string_view value : values->bytes) {
      bytes += value.size();
      widest = std::max(widest, value.size());
    }
    widest_row += widest;
    copied += values->arena.bytes();
  }
  rows_ = std::clamp<std::size_t>(given.rows * kBytes / bytes, 1,
                                  std::min<std::size_t>(4 * rows_, kBlockRows));
  copies_.Set(bytes > kUncountedBytes ? copied : 0);
  // A door spells a row out, and then frames it.
  return sending_.Resize(widest_row > kUncountedBytes ? 2 * widest_row : 0, "a row of the result");
}

}  // namespace winnow
