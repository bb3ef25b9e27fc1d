#pragma once

#include <span>
#include <vector>

#include "column/bloom_filter.h"
#include "column/column_format.h"
#include "expr/batch.h"
#include "io/checked_writer.h"

namespace winnow {

// Writes the layout of column_format.h, a group at a time and a block at a time.
class ColumnWriter {
 public:
  // `file` is new, and must outlive this object.
  explicit ColumnWriter(CheckedWriter& file) : file_(file) {}

  // The next block of the columns `ids`, which is full unless it is their last. Other ids than the
  // last call's start a new group.
  Result<void> AddBlock(std::span<const std::uint32_t> ids, std::span<const Batch> columns);

  // Writes the other sections. The caller then finishes the file.
  Result<void> Finish(const BloomFilter& keys);

 private:
  struct Lane {
    const Batch* source;
    std::vector<LaneBlock>* blocks;
    std::vector<std::int64_t> ordinals;
  };

  Result<void> WriteVariableBytes(std::span<Lane> lanes, std::size_t rows);
  Result<void> WriteCells(std::span<Lane> lanes, std::size_t rows);
  Result<void> WriteNulls(const Batch& column, LaneBlock& block);
  Result<void> Align();

  CheckedWriter& file_;
  std::vector<StoredColumn> columns_;
  std::vector<std::byte> cells_;
};

}  // namespace winnow
