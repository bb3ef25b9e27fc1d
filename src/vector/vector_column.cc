#include "vector/vector_column.h"

#include <array>

namespace winnow {

VectorColumn::VectorColumn(MappedSection values, Buffer<std::uint64_t> present, std::size_t rows,
                           std::size_t dimension)
    : values_(std::move(values)), present_(std::move(present)), rows_(rows), dimension_(dimension) {
  if (present_.size() != 0) before_.push_back(0);
  for (const std::uint64_t word : present_) {
    before_.push_back(before_.back() + static_cast<std::uint32_t>(CountBits(word)));
  }
}

Result<VectorColumn> VectorColumn::Open(FileSystem& files, const std::string& path,
                                        std::uint64_t seal, std::size_t rows,
                                        std::size_t dimension) {
  WINNOW_ASSIGN(CheckedFile file, CheckedFile::Open(files, path, kVectorColumnFormat, 2, seal));
  WINNOW_ASSIGN(Buffer<std::uint64_t> present, file.Load<std::uint64_t>(1));
  const std::size_t count = present.size() == 0 ? rows : CountBits(present);
  if (file.section_size(0) != count * dimension * sizeof(float) ||
      (present.size() != 0 && present.size() != DivideUp(rows, 64))) {
    return file.Damaged("it holds the wrong number of rows");
  }
  WINNOW_ASSIGN(MappedSection values, MappedSection::Map(std::move(file), 0));
  return VectorColumn(std::move(values), std::move(present), rows, dimension);
}

std::vector<std::uint32_t> VectorColumn::PresentRows() const {
  std::vector<std::uint32_t> rows;
  rows.reserve(count());
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (Has(row)) rows.push_back(row);
  }
  return rows;
}

Result<void> VectorColumn::GatherSparse(std::span<const std::uint32_t> rows,
                                        const float** vectors) const {
  std::vector<std::uint32_t> places(rows.begin(), rows.end());
  for (std::uint32_t& row : places) {
    const std::uint64_t below = present_[row / 64] & ((std::uint64_t{1} << (row % 64)) - 1);
    row = before_[row / 64] + static_cast<std::uint32_t>(CountBits(below));
  }
  return values_.Fetch(places, dimension_, vectors);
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
