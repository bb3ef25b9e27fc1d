// What the readers of a column file share.
#pragma once

#include <span>
#include <string_view>

#include "column/column_format.h"

namespace winnow {

// Empty if the block has none.
Result<ConstWords> FetchNulls(Lease& data, const LaneBlock& block);

// Sets into[i] to the bytes of values[i], which lie in the mapping or in `copies`. It releases
// `data`, and gives how many bytes lie between the first and the last.
Result<std::uint64_t> KeepValues(Lease& data, std::span<const Extent> values,
                                 std::string_view* into, Arena& copies);

// For a scan that is at `block` of a file of `rows`, and will read so many of that block's rows:
// looks ahead to the blocks that follow, unless most of their pages would go unused.
void FollowBlocks(Lease& data, const StoredColumn& column, std::uint32_t rows, std::uint32_t block,
                  std::size_t rows_read);

}  // namespace winnow
