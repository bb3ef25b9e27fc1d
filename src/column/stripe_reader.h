#pragma once

#include <span>
#include <vector>

#include "column/column_format.h"
#include "column/ordinal.h"
#include "expr/batch.h"

namespace winnow {

// One stripe of one column, as it is encoded. Blocks and rows have their numbers in the file. A
// code is a place in the dictionary, and one past the last stands for NULL.
class StripeReader {
 public:
  // Of the stripe that has `block`.
  StripeReader(const Section& data, std::uint32_t file_rows, const StoredColumn& column,
               std::uint32_t block, ReadStream& reads)
      : data_(data),
        column_(column),
        stripe_(column.stripes[block / kStripeBlocks]),
        first_row_(block / kStripeBlocks * kStripeRows),
        file_rows_(file_rows),
        reads_(reads) {}

  [[nodiscard]] const Stripe& stripe() const { return stripe_; }
  [[nodiscard]] Type type() const { return column_.type; }
  [[nodiscard]] std::uint32_t entries() const { return stripe_.entries; }
  [[nodiscard]] bool is_coded() const { return stripe_.is_coded != 0; }
  [[nodiscard]] std::uint32_t rows() const {
    return std::min(kStripeRows, file_rows_ - first_row_);
  }

  // Keeps in `mask` the rows of a block whose number is in `ranges`, and those that are NULL if
  // `keeps_nulls`. The numbers are codes if is_coded(), and otherwise ordinals.
  Result<void> KeepInRanges(std::uint32_t block, std::span<const Range> ranges, bool keeps_nulls,
                            Words mask) const;
  // If is_coded(): one for each row of the block.
  Result<void> ReadCodes(std::uint32_t block, std::span<std::uint32_t, kBlockRows> codes) const;

  // These need a dictionary. The first two give an element for each code.
  Result<void> ReadEntries(Batch& into) const;
  Result<void> ReadCounts(std::vector<std::uint32_t>& counts) const;
  // Sets into[first + i] to the entry codes[i], except where that is NULL already.
  Result<void> Decode(std::span<const std::int64_t> codes, std::size_t first, Batch& into) const;
  // Of a number's entries.
  Result<Ranges> CodesIn(std::span<const Range> ordinals) const;
  // A bit for each block of the stripe that may have one of those entries.
  Result<std::uint64_t> BlocksWith(std::span<const Range> codes) const;

  // If it has buckets: appends the rows that may have that BucketHash(). Says whether it did, which
  // it does not if `rows` would then be longer than `rows_max`.
  Result<bool> ListRows(std::uint16_t hash, std::size_t rows_max,
                        std::vector<std::uint32_t>& rows) const;

 private:
  [[nodiscard]] std::size_t RowsIn(std::uint32_t block) const {
    return std::min(kBlockRows, file_rows_ - block * kBlockRows);
  }
  // These two count what they fetch as read.
  Result<LaneView> Fetch(Lease& data, const Lane& lane, std::size_t first, std::size_t last) const;
  // The cells lie in `data`, or in `gathered` if their records are too wide to pin at once.
  Result<LaneView> FetchBlock(Lease& data, std::uint32_t block,
                              std::vector<std::byte>& gathered) const;
  // For a scan that reads that lane of each stripe's dictionary.
  void FollowStripes(Lease& data, Lane Stripe::* lane) const;

  const Section& data_;
  const StoredColumn& column_;
  const Stripe& stripe_;
  std::uint32_t first_row_;
  std::uint32_t file_rows_;
  ReadStream& reads_;
};

}  // namespace winnow
