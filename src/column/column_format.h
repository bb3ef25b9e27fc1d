// The file of a segment's attributes. It has three sections: the data, the directory, and the
// Bloom filter of the keys. That leaves out blocks of consecutive integers, and is empty if all
// are.
//
// Columns are written in groups: a columnar one alone, and all row-wise ones together. For each
// block of rows a group has, in this order: its rows' variable bytes, row by row; the cells of its
// lanes (lane.h), packed for a column alone and otherwise in a record for each row; and a bitmap
// for each column that has NULLs there. A number has one lane, of ordinals. A variable value has
// two: where its bytes start in the data, and their length.
//
// After each stripe of blocks come its columns' dictionaries and secondary indexes: see Stripe.
// Where a stripe is coded, a column has one lane and no bytes: its rows' places in the dictionary.
//
// The directory is a u64 count of columns, and for each
//   u32 id | u8 type | array of LaneBlock | array of Lane | array of Stripe
#pragma once

#include <cstdint>
#include <vector>

#include "column/lane.h"
#include "expr/value.h"
#include "io/checked_format.h"

namespace winnow {

inline constexpr FileFormat kColumnFileFormat{{'r', 'o', 'w', 's'}, 2};
inline constexpr std::size_t kColumnFileSections = 3;

inline constexpr std::uint32_t kBlockRows = 4096;
inline constexpr std::size_t kBlockWords = kBlockRows / 64;
inline constexpr std::uint32_t kStripeBlocks = 64;
inline constexpr std::uint32_t kStripeRows = kStripeBlocks * kBlockRows;
inline constexpr std::uint32_t kEntriesMax = 65535;  // Of a dictionary.

struct LaneBlock {
  static constexpr std::uint64_t kNoNulls = ~std::uint64_t{0};

  Lane lane;
  std::uint64_t nulls = kNoNulls;  // Where the bitmap is.
  // Of the rows that are not NULL: the zone map. 0 and 0 if all are.
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// What a column knows of one stripe's values.
//
// If they repeat, it has a dictionary of them, ascending. With `counts` and `blocks` that is a
// secondary index too, so a row-wise column has one although its rows are not coded.
//
// If there are many integers or short strings in no order, it lists its rows by BucketHash().
struct Stripe {
  std::uint32_t entries = 0;
  std::uint32_t is_coded = 0;
  std::uint32_t first_length = 0;  // Where its blocks' are in StoredColumn::lengths.
  std::uint32_t buckets = 0;
  std::uint64_t listed_rows = 0;
  Lane values;  // For each entry: its ordinal; or where its bytes start, and lastly where they end.
  Lane counts;  // How many rows have it.
  Lane blocks;  // A bit for each block that may have it.
  Lane
      bucket_starts;  // For each bucket, where it starts in `bucket_rows`; and where the last ends.
  Lane bucket_rows;   // Counted from the stripe's first.
};

// Whether `count` distinct keys with these bounds leave no gap.
inline bool AreConsecutive(std::int64_t least, std::int64_t most, std::size_t count) {
  return static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least) == count - 1;
}

struct StoredColumn {
  std::uint32_t id;
  Type type;
  std::vector<LaneBlock> values;
  std::vector<Lane> lengths;  // For each block of variable values that is not coded.
  std::vector<Stripe> stripes;

  [[nodiscard]] bool is_variable() const { return HoldingOf(type) == Holding::kBytes; }
  [[nodiscard]] const Lane& LengthsOf(std::size_t block) const {
    return lengths[stripes[block / kStripeBlocks].first_length + block % kStripeBlocks];
  }
};

}  // namespace winnow
