#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "table/tail.h"
#include "vector/code_set_builder.h"

namespace winnow {

// Codes for one vector column of a tail. Any thread may use it.
//
// Rows are encoded a group at a time, since projecting one costs nearly as much as projecting many.
// The rows of a group that is not yet full are searched raw, and so are those of a group that the
// codebook fits badly. Which rows those are follows from the rows alone, and never from timing.
class TailCodes {
 public:
  static constexpr std::uint32_t kGroupRows = 32;

  // `place` is the column's in the tail's schema. `codebook` does not hold floats.
  TailCodes(std::shared_ptr<const Tail> tail, std::size_t place, SharedCodebook codebook,
            const MemoryBudget& memory);

  // Encodes the whole groups among the first `rows`, unless that has been done.
  void Encode(std::uint32_t rows) const;
  // The same for all of the tail, unless another thread is at it.
  void CatchUp() const;
  [[nodiscard]] bool is_behind() const { return encoded_ + kGroupRows <= tail_->rows(); }

  [[nodiscard]] ColumnId column() const { return tail_->schema().columns[place_].id; }
  [[nodiscard]] const SharedCodebook& codebook() const { return codebook_; }
  [[nodiscard]] std::uint32_t encoded_rows() const { return encoded_; }

  // The rest are for encoded rows. The records of one chunk of the tail are contiguous.
  [[nodiscard]] const std::byte* Record(std::uint32_t row) const {
    return &ChunkOf(row).records[row % Tail::kChunkRows * codebook_->record_bytes()];
  }
  // The row must have a vector.
  [[nodiscard]] KnownCode Code(std::uint32_t row) const;
  // A bit for each row of the group of `row` whose record is to be trusted.
  [[nodiscard]] std::uint32_t Trusted(std::uint32_t row) const {
    return ChunkOf(row).trusted[row % Tail::kChunkRows / kGroupRows];
  }

 private:
  struct Chunk {
    Buffer<std::byte> records;
    std::array<CodeBounds, Tail::kChunkRows> bounds;
    std::array<std::uint32_t, Tail::kChunkRows / kGroupRows> trusted;
  };

  [[nodiscard]] const Chunk& ChunkOf(std::uint32_t row) const {
    return *chunks_[row / Tail::kChunkRows];
  }
  void EncodeLocked(std::uint32_t rows) const;

  const std::shared_ptr<const Tail> tail_;
  const std::size_t place_;
  const SharedCodebook codebook_;

  mutable std::mutex mutex_;  // Of whoever encodes.
  mutable Reservation memory_;
  mutable std::vector<std::unique_ptr<Chunk>> chunks_;  // Never resized.
  mutable std::atomic<std::uint32_t> encoded_ = 0;
};

}  // namespace winnow
