#include "vector/vector_column.h"

#include <algorithm>

namespace winnow {

VectorColumn::VectorColumn(std::unique_ptr<const Section> values, Buffer<std::uint64_t> present,
                           std::size_t rows, std::size_t dimension)
    : values_(std::move(values)), present_(std::move(present)), rows_(rows), dimension_(dimension) {
  if (present_.size() != 0) before_.push_back(0);
  for (const std::uint64_t word : present_) {
    before_.push_back(before_.back() + static_cast<std::uint32_t>(CountBits(word)));
  }
}

Result<VectorColumn> VectorColumn::Open(std::shared_ptr<const CheckedFile> file,
                                        std::shared_ptr<PageCache> cache, std::size_t rows,
                                        std::size_t dimension) {
  WINNOW_ASSIGN(Buffer<std::uint64_t> present, file->Load<std::uint64_t>(1));
  const std::size_t count = present.size() == 0 ? rows : CountBits(present);
  if (file->section_size(0) != count * dimension * sizeof(float) ||
      (present.size() != 0 && present.size() != DivideUp(rows, 64))) {
    return file->Damaged("it holds the wrong number of rows");
  }
  WINNOW_ASSIGN(auto values, Section::Open(std::move(file), 0, Tier::kData, std::move(cache)));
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

std::span<const std::uint32_t> VectorColumn::PlacesOf(std::span<const std::uint32_t> rows,
                                                      std::vector<std::uint32_t>& room) const {
  if (before_.empty()) return rows;
  room.assign(rows.begin(), rows.end());
  for (std::uint32_t& row : room) {
    const std::uint64_t below = present_[row / 64] & ((std::uint64_t{1} << (row % 64)) - 1);
    row = before_[row / 64] + static_cast<std::uint32_t>(CountBits(below));
  }
  return room;
}

void VectorColumn::Guess(Lease& values, std::span<const std::uint32_t> rows) const {
  std::vector<std::uint32_t> room;
  values.Guess(PlacesOf(rows, room), vector_bytes());
}

Result<void> VectorColumn::Gather(Lease& values, std::span<const std::uint32_t> rows,
                                  const float** vectors, const Lease::Ahead& ahead) const {
  constexpr std::size_t kScannedRowsMin = 8;
  std::vector<std::uint32_t> room;
  const std::span<const std::uint32_t> places = PlacesOf(rows, room);
  const std::size_t bytes = vector_bytes();
  if (places.size() >= kScannedRowsMin && places.back() - places[0] < 2 * places.size()) {
    values.Follow(values.stream().TrailOf(this), places.back() * bytes, {0, values_->size()},
                  kReadBytesMax);
  }
  for (const std::uint32_t place : places) {
    // Starts every vector's page walk at once. It does nothing for a page that is not there.
    Prefetch(values.start() + place * bytes, kCacheLineBytes);
    *vectors++ = reinterpret_cast<const float*>(values.start() + place * bytes);
  }
  return values.Fetch(places, bytes, ahead);
}

Result<void> VectorColumn::Keep(ReadStream& reads, std::span<const std::uint32_t> rows,
                                const float** vectors, Arena& copies) const {
  Lease values(*values_, reads);
  const std::size_t batch = values.BatchOf(vector_bytes());
  const auto ahead = [&] { Guess(values, rows.first(std::min(batch, rows.size()))); };
  for (; !rows.empty(); values.Release()) {
    const std::span<const std::uint32_t> now = rows.first(std::min(batch, rows.size()));
    rows = rows.subspan(now.size());
    WINNOW_TRY(Gather(values, now, vectors, std::cref(ahead)));
    for (const float** end = vectors + now.size(); vectors != end; ++vectors) {
      if (values.is_lasting()) continue;
      const std::string_view copy = copies.Copy(AsText(AsBytes(std::span(*vectors, dimension_))));
      *vectors = reinterpret_cast<const float*>(copy.data());
    }
  }
  return {};
}

}  // namespace winnow
