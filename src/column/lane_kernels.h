// Loops over the cells of one block as they are encoded. Each view is from LaneView::FetchAll().
#pragma once

#include <cstddef>
#include <span>

#include "base/bitset.h"
#include "column/column_format.h"
#include "column/ordinal.h"

namespace winnow {

// Clears the bit in `mask` of each of `rows` rows whose number is in none of `ranges`. Each range
// must overlap `zone`, which holds the numbers of all the rows that matter.
void KeepInRanges(const LaneView& cells, Range zone, std::size_t rows,
                  std::span<const Range> ranges, Words mask);

// Stores the low 32 bits of each number, and maybe more up to a multiple of 64 rows. Returns the
// largest of the first `rows`.
std::uint32_t UnpackLane(const LaneView& cells, std::size_t rows, std::uint32_t* numbers);

}  // namespace winnow
