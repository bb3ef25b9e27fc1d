#pragma once

#include <functional>

#include "base/thread_pool.h"
#include "vector/vector_column.h"

namespace winnow {

// A column as those who build its codes read it: in passes over many rows, on several threads.
class VectorScan {
 public:
  static constexpr std::size_t kChunkRows = 240;

  // `column` must outlive it.
  VectorScan(const VectorColumn& column, ReadOptions options)
      : column_(column), options_(options) {}

  [[nodiscard]] std::size_t rows() const { return column_.rows(); }
  [[nodiscard]] std::size_t count() const { return column_.count(); }
  [[nodiscard]] std::size_t dimension() const { return column_.dimension(); }
  [[nodiscard]] std::vector<std::uint32_t> PresentRows() const { return column_.PresentRows(); }

  // See VectorColumn::Keep.
  Result<void> Keep(std::span<const std::uint32_t> rows, const float** vectors,
                    Arena& copies) const {
    ReadStream reads(options_);
    return column_.Keep(reads, rows, vectors, copies);
  }

  // Gathers `rows` in chunks on every thread of `pool`, and hands `body` each chunk's vectors.
  using ChunkBody = std::function<void(ThreadPool::Chunk, std::span<const float* const>)>;
  Result<void> ForEach(std::span<const std::uint32_t> rows, ThreadPool& pool,
                       const ChunkBody& body) const;

 private:
  const VectorColumn& column_;
  ReadOptions options_;
};

}  // namespace winnow
