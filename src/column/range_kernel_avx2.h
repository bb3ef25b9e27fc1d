#pragma once

#include <cstddef>
#include <cstdint>

namespace winnow {

// The cells from `least` to `least + span`.
struct CellRange {
  std::uint32_t width;  // 1, 2 or 4 bytes.
  std::uint32_t least;
  std::uint32_t span;
};

// Sets the bit in `marks` of each of 64 * `words` adjacent cells that is in the range.
void MarkInRangeAvx2(const CellRange& range, const std::byte* cells, std::size_t words,
                     std::uint64_t* marks);

}  // namespace winnow
