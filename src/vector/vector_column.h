// Raw vectors, as they were given. The file has two sections: the floats of each row that has a
// vector, and a bitset of those rows, which is empty if they all do.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/bitset.h"
#include "base/thread_pool.h"
#include "io/mapped_section.h"

namespace winnow {

inline constexpr FileFormat kVectorColumnFormat{{'v', 'e', 'c', 's'}, 1};

// Any thread may use it.
class VectorColumn {
 public:
  static Result<VectorColumn> Open(FileSystem& files, const std::string& path, std::uint64_t seal,
                                   std::size_t rows, std::size_t dimension);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t dimension() const { return dimension_; }

  [[nodiscard]] bool Has(std::uint32_t row) const {
    return before_.empty() || TestBit(present_, row);
  }
  // How many rows have a vector, and which.
  [[nodiscard]] std::size_t count() const { return before_.empty() ? rows_ : before_.back(); }
  [[nodiscard]] std::vector<std::uint32_t> PresentRows() const;

  // Points vectors[i] at row rows[i], which must have one. The pointers are valid as long as this
  // object is.
  Result<void> Gather(std::span<const std::uint32_t> rows, const float** vectors) const {
    if (before_.empty()) return values_.Fetch(rows, dimension_, vectors);
    return GatherSparse(rows, vectors);
  }

  // Gathers `rows` in chunks on every thread of `pool`, and hands `body` each chunk's vectors.
  using ChunkBody = std::function<void(ThreadPool::Chunk, std::span<const float* const>)>;
  Result<void> ForEach(std::span<const std::uint32_t> rows, ThreadPool& pool,
                       const ChunkBody& body) const;

  static constexpr std::size_t kChunkRows = 240;

 private:
  VectorColumn(MappedSection values, Buffer<std::uint64_t> present, std::size_t rows,
               std::size_t dimension);

  Result<void> GatherSparse(std::span<const std::uint32_t> rows, const float** vectors) const;

  MappedSection values_;
  Buffer<std::uint64_t> present_;
  std::vector<std::uint32_t> before_;  // How many bits precede each word of present_, and its end.
  std::size_t rows_;
  std::size_t dimension_;
};

}  // namespace winnow
