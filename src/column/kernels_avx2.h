// These work on 64 * `words` packed cells of `width` bits, and may load 16 bytes after them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace winnow {

inline constexpr std::uint32_t kUnpackedWidthMax = 25;

struct PackedCells {
  const std::byte* bytes;
  std::uint32_t width;
  std::size_t words;
};

// Sets the bit in `marks` of each cell from `least` to `least + span`. The width is at most
// kUnpackedWidthMax, or 32.
void MarkInRangeAvx2(const PackedCells& cells, std::uint32_t least, std::uint32_t span,
                     std::uint64_t* marks);
// Sets the bit in `marks` of each cell whose bit is set among the 256 of `set`. The width is at
// most 8.
void MarkInSetAvx2(const PackedCells& cells, const std::uint64_t* set, std::uint64_t* marks);
// Stores `base` plus each cell, and returns the largest of those. The width is at most
// kUnpackedWidthMax.
std::uint32_t UnpackAvx2(const PackedCells& cells, std::uint32_t base, std::uint32_t* numbers);

}  // namespace winnow
