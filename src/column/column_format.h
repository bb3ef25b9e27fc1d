// The file of a segment's attributes. It has three sections: the data, the directory, and the
// Bloom filter of the keys.
//
// Columns are written in groups: a columnar one alone, and all row-wise ones together. For each
// block of rows a group has, in this order: its rows' variable bytes, row by row; a record of cells
// for each row; and a bitmap for each column that has NULLs there.
//
// A cell is an ordinal less the block's least, in 0, 1, 2, 4 or 8 bytes. A number has one lane of
// cells. A variable value has two: where its bytes start in the data, and their length.
//
// The directory is a u64 count of columns, and for each
//   u32 id | u8 type | array of LaneBlock | array of LaneBlock, empty for a number
#pragma once

#include <cstdint>
#include <vector>

#include "expr/value.h"
#include "io/checked_format.h"

namespace winnow {

inline constexpr FileFormat kColumnFileFormat{{'r', 'o', 'w', 's'}, 1};
inline constexpr std::size_t kColumnFileSections = 3;

inline constexpr std::uint32_t kBlockRows = 4096;
inline constexpr std::size_t kBlockWords = kBlockRows / 64;

struct LaneBlock {
  static constexpr std::uint64_t kNoNulls = ~std::uint64_t{0};

  std::uint64_t cells;  // Where the first row's is in the data.
  std::uint64_t nulls;  // Where the bitmap is, or kNoNulls.
  std::int64_t least;   // Of the rows that are not NULL: the zone map. 0 and 0 if all are.
  std::int64_t most;
  std::uint32_t stride;  // From one row's cell to the next.
  std::uint32_t width;

  // For a width above 0. It loads eight bytes whatever the width.
  [[nodiscard]] std::int64_t Decode(const std::byte* cell) const {
    const std::uint64_t bits = ~std::uint64_t{0} >> (64 - 8 * width);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(least) +
                                     (LoadUnaligned<std::uint64_t>(cell) & bits));
  }
};

struct StoredColumn {
  std::uint32_t id;
  Type type;
  std::vector<LaneBlock> values;
  std::vector<LaneBlock> lengths;
};

}  // namespace winnow
