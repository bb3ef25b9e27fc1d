#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/memory_budget.h"
#include "expr/batch.h"
#include "table/generation.h"
#include "table/schema.h"

namespace winnow {

// A table's newest rows, in memory and in the order that they came. It is only ever appended to.
// Any thread may read the rows that RowsAt() has counted, while one appends.
class Tail {
 public:
  static constexpr std::uint32_t kChunkRows = 512;
  static constexpr std::uint32_t kRowsMax = 256 * kChunkRows;

  // Its rows have the columns of `table`, whatever becomes of that later.
  Tail(Table table, const MemoryBudget& memory);

  // Sequence numbers must not go down. `hash` is that of the row's key.
  void Append(const Row& row, std::uint64_t hash, Sequence sequence);

  [[nodiscard]] const Schema& schema() const { return table_->schema; }
  [[nodiscard]] std::uint32_t rows() const { return rows_.load(std::memory_order_acquire); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint32_t RowsAt(Sequence at) const;
  [[nodiscard]] Sequence SequenceOf(std::uint32_t row) const {
    return chunks_[row / kChunkRows]->sequences[row % kChunkRows];
  }
  // Whether each row's key has been larger than the last.
  [[nodiscard]] bool keys_ascend() const { return keys_ascend_; }

  // The last of the first `rows` rows that has the key. Any earlier one has been deleted by then.
  [[nodiscard]] std::optional<std::uint32_t> FindKey(const Value& key, std::uint64_t hash,
                                                     std::uint32_t rows) const;

  // `into` has been Reset() for these rows. Adds to `bytes_read`.
  void Read(const Column& column, std::span<const std::uint32_t> rows, Batch& into,
            std::uint64_t& bytes_read) const;
  // For these two, `place` is that of a column in schema().
  [[nodiscard]] bool HasValue(std::size_t place, std::uint32_t row) const {
    return chunks_[row / kChunkRows]->nulls[place * kChunkRows + row % kChunkRows] == 0;
  }
  // Null if the row has none.
  [[nodiscard]] const float* VectorAt(std::size_t place, std::uint32_t row) const;

 private:
  static constexpr std::uint32_t kNoRow = ~std::uint32_t{0};

  // A cell holds a number, or points at a u64 length and then that many bytes.
  union Cell {
    std::int64_t number;
    const char* bytes;
  };
  struct Chunk {
    std::vector<Cell> cells;  // Column by column.
    std::vector<std::uint8_t> nulls;
    std::array<Sequence, kChunkRows> sequences;
  };
  struct KeyLink {
    std::uint64_t hash;
    std::uint32_t previous;  // In the same bucket.
  };

  [[nodiscard]] std::strong_ordering CompareKey(std::uint32_t row, const Value& key) const;
  void IndexKey(std::uint64_t hash);

  const Table table_;
  std::vector<std::unique_ptr<Chunk>> chunks_;  // Never resized, so readers need no lock.
  Arena arena_;
  Reservation memory_;
  std::atomic<std::uint32_t> rows_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<bool> keys_ascend_ = true;

  mutable std::mutex keys_mutex_;
  std::vector<std::uint32_t> buckets_;  // The last row in each.
  std::vector<KeyLink> links_;          // For each row.
};

}  // namespace winnow
