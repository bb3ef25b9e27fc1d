#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bitset.h"
#include "column/bloom_filter.h"
#include "column/column_format.h"
#include "column/stripe_reader.h"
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

  // The stripe that has `block`. What it is passed must outlive it.
  [[nodiscard]] StripeReader ReadStripe(const StoredColumn& column, std::uint32_t block,
                                        std::uint64_t& bytes_read) const {
    return {data_, rows_, column, block, bytes_read};
  }

  // `hash` is Hash(key).
  Result<std::optional<std::uint32_t>> FindKey(const Value& key, std::uint64_t hash) const;

 private:
  ColumnFile(MappedSection data, std::vector<StoredColumn> columns, BloomFilter keys,
             std::uint32_t rows);

  // Ordinals, codes or starts.
  Result<void> ReadNumbers(const StoredColumn& column, std::span<const std::uint32_t> rows,
                           std::uint8_t* nulls, std::int64_t* numbers,
                           std::uint64_t& bytes_read) const;
  // Of into[first] and on, given their starts.
  Result<void> ReadBytes(const StoredColumn& column, std::span<const std::uint32_t> rows,
                         std::size_t first, Batch& into, std::uint64_t& bytes_read) const;
  Result<std::int64_t> NumberOf(const Lane& lane, std::uint32_t row) const;
  Result<std::strong_ordering> CompareKey(std::uint32_t row, const Value& key) const;
  [[nodiscard]] std::uint32_t RowsIn(std::size_t block) const;

  MappedSection data_;
  std::vector<StoredColumn> columns_;
  BloomFilter keys_;
  std::uint32_t rows_;
};

}  // namespace winnow
