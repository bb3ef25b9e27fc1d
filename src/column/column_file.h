#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bitset.h"
#include "column/column_format.h"
#include "column/stripe_reader.h"
#include "expr/batch.h"

namespace winnow {

// Reads the layout of column_format.h. Its first column is the key, by which its rows are sorted.
// Any thread may use it.
class ColumnFile {
 public:
  static Result<ColumnFile> Open(std::shared_ptr<const CheckedFile> file,
                                 std::shared_ptr<PageCache> cache, std::uint32_t rows);

  [[nodiscard]] const Section& data() const { return *data_; }
  // The Bloom filter. Null if it has none.
  [[nodiscard]] const Section* key_filter() const { return key_filter_.get(); }
  [[nodiscard]] std::span<const StoredColumn> columns() const { return columns_; }
  // Null if the file does not have it.
  [[nodiscard]] const StoredColumn* Find(std::uint32_t id) const;

  // Fills `into`, which has the column's type and a place for each row. Bytes point into the file's
  // mapping, or into the batch's arena.
  Result<void> Read(const StoredColumn& column, std::span<const std::uint32_t> rows, Batch& into,
                    ReadStream& reads) const;

  // The stripe that has `block`. What it is passed must outlive it.
  [[nodiscard]] StripeReader ReadStripe(const StoredColumn& column, std::uint32_t block,
                                        ReadStream& reads) const {
    return {*data_, rows_, column, block, reads};
  }

  // `hash` is Hash(key).
  Result<std::optional<std::uint32_t>> FindKey(const Value& key, std::uint64_t hash,
                                               ReadStream& reads) const;

 private:
  ColumnFile(std::unique_ptr<const Section> data, std::vector<StoredColumn> columns,
             std::unique_ptr<const Section> key_filter, std::uint32_t rows);

  bool MayHaveKey(std::uint64_t hash, ReadStream& reads) const;
  Result<std::strong_ordering> CompareKey(Lease& data, std::uint32_t row, const Value& key) const;
  [[nodiscard]] std::uint32_t RowsIn(std::size_t block) const;

  std::unique_ptr<const Section> data_;
  std::vector<StoredColumn> columns_;
  std::unique_ptr<const Section> key_filter_;
  std::uint32_t rows_;
};

}  // namespace winnow
