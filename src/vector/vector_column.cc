#include "vector/vector_column.h"

#include <array>

namespace winnow {

Result<VectorColumn> VectorColumn::Open(FileSystem& files, const std::string& path,
                                        std::uint64_t seal, std::size_t rows,
                                        std::size_t dimension) {
  WINNOW_ASSIGN(CheckedFile file, CheckedFile::Open(files, path, kVectorColumnFormat, 1, seal));
  if (file.section_size(0) != rows * dimension * sizeof(float)) {
    return file.Damaged("it holds the wrong number of rows");
  }
  WINNOW_ASSIGN(MappedSection values, MappedSection::Map(std::move(file), 0));
  return VectorColumn(std::move(values), rows, dimension);
}

Result<void> VectorColumn::ForEach(std::span<const std::uint32_t> rows, ThreadPool& pool,
                                   const ChunkBody& body) const {
  return pool.TryEach(rows.size(), kChunkRows, [&](ThreadPool::Chunk chunk) -> Result<void> {
    std::array<const float*, kChunkRows> vectors{};
    const std::size_t count = chunk.end - chunk.begin;
    WINNOW_TRY(Gather(rows.subspan(chunk.begin, count), vectors.data()));
    body(chunk, {vectors.data(), count});
    return {};
  });
}

}  // namespace winnow
