#pragma once

#include <optional>
#include <span>
#include <vector>

#include "column/bloom_filter.h"
#include "column/bucket_builder.h"
#include "column/column_format.h"
#include "column/dictionary_builder.h"
#include "expr/batch.h"
#include "io/checked_writer.h"

namespace winnow {

// Writes the layout of column_format.h, a group at a time and a block at a time. It holds a few
// bytes for each row and column of one stripe.
class ColumnWriter {
 public:
  // Later columns of a row-wise group have no secondary index.
  static constexpr std::size_t kIndexedColumnsMax = 64;

  // `file` is new, and must outlive this object.
  explicit ColumnWriter(CheckedWriter& file) : file_(file) {}

  // The next block of the columns `ids`, which is full unless it is their last. Other ids than the
  // last call's start a new group. The first group is the key alone.
  Result<void> AddBlock(std::span<const std::uint32_t> ids, std::span<const Batch> columns);

  // Writes the other sections. The caller then finishes the file.
  Result<void> Finish(const BloomFilter& keys);

 private:
  // Of one column in the stripe that is being written.
  struct Index {
    std::optional<DictionaryBuilder> dictionary;  // While it is unset, `buckets` gets the blocks.
    BucketBuilder buckets;
  };
  // Of one lane of a block.
  struct Numbers {
    std::vector<std::int64_t> values;
    std::array<std::uint64_t, kBlockWords> nulls{};
    const Batch* strings = nullptr;  // Those whose starts these are.
    LaneBlock block;
  };

  [[nodiscard]] std::span<StoredColumn> group() { return std::span(columns_).last(group_size_); }
  // A column alone is written only once it is known whether it will be coded.
  [[nodiscard]] bool holds_blocks_back() const {
    return group_size_ == 1 && !indexes_.empty() && indexes_[0].dictionary;
  }

  void StartStripe();
  Result<void> EndStripe();
  Result<void> DropDictionary(Index& index);
  Result<void> WriteDictionary(const DictionaryBuilder& dictionary, StoredColumn& column);
  Result<void> WriteCodes(const DictionaryBuilder& dictionary, StoredColumn& column);
  Result<void> WriteValues(std::span<const Batch> columns);
  Result<void> WriteVariableBytes(std::span<Numbers> lanes);
  Result<void> WriteCells(std::span<Numbers> lanes, bool in_records);
  Result<void> WriteNulls(Numbers& lane);
  Result<Lane> WriteLane(std::span<const std::int64_t> numbers);
  Result<void> Align();

  CheckedWriter& file_;
  std::vector<StoredColumn> columns_;
  std::size_t group_size_ = 0;
  std::size_t stripe_blocks_ = 0;
  std::vector<Index> indexes_;  // For the first columns of the group.
  std::vector<std::byte> cells_;
  Batch restored_;
};

}  // namespace winnow
