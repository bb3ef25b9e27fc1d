// Raw vectors, as they were given. The file has one section: rows x dimension floats.
#pragma once

#include <cstdint>
#include <span>
#include <string>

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

  // Points vectors[i] at row rows[i]. The pointers are valid as long as this object is.
  Result<void> Gather(std::span<const std::uint32_t> rows, const float** vectors) const {
    return values_.Fetch(rows, dimension_, vectors);
  }

  // Gathers `rows` in chunks on every thread of `pool`, and hands `body` each chunk's vectors.
  using ChunkBody = std::function<void(ThreadPool::Chunk, std::span<const float* const>)>;
  Result<void> ForEach(std::span<const std::uint32_t> rows, ThreadPool& pool,
                       const ChunkBody& body) const;

  static constexpr std::size_t kChunkRows = 240;

 private:
  VectorColumn(MappedSection values, std::size_t rows, std::size_t dimension)
      : values_(std::move(values)), rows_(rows), dimension_(dimension) {}

  MappedSection values_;
  std::size_t rows_;
  std::size_t dimension_;
};

}  // namespace winnow
