#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bitset.h"
#include "column/bloom_filter.h"
#include "column/column_format.h"
#include "column/ordinal.h"
#include "expr/batch.h"
#include "io/mapped_section.h"

namespace winnow {

// Reads the layout of column_format.h. Its first column is the key, by which its rows are sorted.
// Any thread may use it. Each `bytes_read` is added to.
class ColumnFile {
 public:
  static Result<ColumnFile> Open(FileSystem& files, const std::string& path, std::uint64_t seal,
                                 std::uint32_t rows);

  [[nodiscard]] std::span<const StoredColumn> columns() const { return columns_; }
  // Null if the file does not have it.
  [[nodiscard]] const StoredColumn* Find(std::uint32_t id) const;

  // Fills `into`, which has the column's type and a place for each row. Bytes point into the file.
  Result<void> Read(const StoredColumn& column, std::span<const std::uint32_t> rows, Batch& into,
                    std::uint64_t& bytes_read) const;

  // Clears the bit in `mask` of each row of a block whose number is NULL or in none of `ranges`.
  Result<void> KeepInRanges(const StoredColumn& column, std::size_t block,
                            std::span<const Range> ranges, Words mask,
                            std::uint64_t& bytes_read) const;

  // `hash` is Hash(key).
  Result<std::optional<std::uint32_t>> FindKey(const Value& key, std::uint64_t hash) const;

 private:
  ColumnFile(MappedSection data, std::vector<StoredColumn> columns, BloomFilter keys,
             std::uint32_t rows);

  template <class Store>
  Result<void> ReadLane(std::span<const LaneBlock> lane, std::span<const std::uint32_t> rows,
                        std::uint8_t* nulls, std::uint64_t& bytes_read, Store store) const;
  Result<ConstWords> FetchNulls(const LaneBlock& block) const;
  Result<std::string_view> FetchBytes(std::int64_t start, std::int64_t length) const;
  Result<std::int64_t> OrdinalOf(std::span<const LaneBlock> lane, std::uint32_t row) const;
  Result<std::strong_ordering> CompareKey(std::uint32_t row, const Value& key) const;
  [[nodiscard]] std::uint32_t RowsIn(std::size_t block) const;

  MappedSection data_;
  std::vector<StoredColumn> columns_;
  BloomFilter keys_;
  std::uint32_t rows_;
};

}  // namespace winnow
