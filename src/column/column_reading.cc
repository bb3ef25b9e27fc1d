#include "column/column_reading.h"

#include <algorithm>

namespace winnow {
namespace {

// Covers the extents that are added, but for those of no bytes.
struct Hull {
  void Add(Extent extent) {
    if (extent.size == 0) return;
    begin = std::min(begin, extent.offset);
    end = std::max(end, extent.offset + extent.size);
  }
  [[nodiscard]] Extent extent() const { return end == 0 ? Extent{} : Extent{begin, end - begin}; }

  std::uint64_t begin = ~std::uint64_t{0};
  std::uint64_t end = 0;
};

Extent ExtentOfBlock(const StoredColumn& column, std::uint32_t rows, std::size_t block) {
  const std::size_t last = std::min<std::size_t>(rows - block * kBlockRows, kBlockRows) - 1;
  const LaneBlock& values = column.values[block];
  Hull hull;
  hull.Add(values.lane.ExtentOf(0, last));
  if (values.nulls != LaneBlock::kNoNulls) hull.Add({values.nulls, kBlockRows / 8});
  if (column.is_variable() && column.stripes[block / kStripeBlocks].is_coded == 0) {
    hull.Add(column.LengthsOf(block).ExtentOf(0, last));
    // The zone of a variable value is that of its starts.
    if (values.most != 0) hull.Add({static_cast<std::uint64_t>(values.least), 1});
  }
  return hull.extent();
}

}  // namespace

Result<ConstWords> FetchNulls(Lease& data, const LaneBlock& block) {
  if (block.nulls == LaneBlock::kNoNulls) return ConstWords();
  WINNOW_ASSIGN(const std::byte* bitmap, data.Fetch({block.nulls, kBlockRows / 8}));
  return ConstWords(reinterpret_cast<const std::uint64_t*>(bitmap), kBlockWords);
}

Result<std::uint64_t> KeepValues(Lease& data, std::span<const Extent> values,
                                 std::string_view* into, Arena& copies) {
  Hull hull;
  std::uint64_t total = 0;
  for (const Extent value : values) {
    if (value.size != 0 && !data.section().Contains(value)) {
      return data.section().Damaged("a value lies outside its data");
    }
    hull.Add(value);
    total += value.size;
  }
  const Extent all = hull.extent();
  data.Release();
  if (all.size <= 2 * total) {
    WINNOW_ASSIGN(const std::byte* bytes, data.Keep(all, copies));
    for (const Extent value : values) {
      *into++ = value.size == 0 ? "" : AsText({bytes + (value.offset - all.offset), value.size});
    }
    return all.size;
  }
  Trail trail{.is_certain = true};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].size == 0) continue;
    Prefetch(data.start() + values[i].offset, 1);  // Mapped bytes are first touched by the caller.
    data.Follow(trail, i, values.size(), [values](std::size_t at) { return values[at]; });
    WINNOW_ASSIGN(const std::byte* bytes, data.Keep(values[i], copies));
    into[i] = AsText({bytes, values[i].size});
  }
  return all.size;
}

void FollowBlocks(Lease& data, const StoredColumn& column, std::uint32_t rows, std::uint32_t block,
                  std::size_t rows_read) {
  constexpr std::size_t kBytesPerRowMax = 8 * kPageBytes;
  if (data.is_whole() || column.values.size() == 1) return;
  if (ExtentOfBlock(column, rows, block).size > rows_read * kBytesPerRowMax) return;
  data.Follow(data.stream().TrailOf(&column), block, column.values.size(),
              [&](std::size_t next) { return ExtentOfBlock(column, rows, next); });
}

}  // namespace winnow
