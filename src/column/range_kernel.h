#pragma once

#include <cstddef>
#include <span>

#include "base/bitset.h"
#include "column/column_format.h"
#include "column/ordinal.h"

namespace winnow {

// Clears the bit in `mask` of each of a block's `rows` whose ordinal is in none of `ranges`. It
// works on the cells as they are encoded. Each range must overlap the block's zone, and its cells
// must have a width.
void KeepInRanges(const LaneBlock& block, const std::byte* cells, std::size_t rows,
                  std::span<const Range> ranges, Words mask);

}  // namespace winnow
