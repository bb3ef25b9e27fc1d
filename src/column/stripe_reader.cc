#include "column/stripe_reader.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "column/column_reading.h"
#include "column/lane_kernels.h"

namespace winnow {
namespace {

constexpr std::string_view kStrayCode = "a code lies outside its dictionary";

// Packs the cells that lie in records, a run of records at a time.
Result<LaneView> Gather(Lease data, Lane lane, std::size_t rows, std::vector<std::byte>& cells) {
  const std::size_t cell_bytes = lane.width / 8;
  const std::size_t run = data.BatchOf(lane.stride / 8);
  cells.assign(RoundUp(rows, 64) * cell_bytes + kLaneSlackBytes, std::byte{0});
  for (std::size_t first = 0; first < rows; first += run) {
    const std::size_t end = std::min(rows, first + run);
    WINNOW_ASSIGN(const LaneView records, LaneView::Fetch(data, lane, first, end - 1));
    for (std::size_t row = first; row < end; ++row) {
      const std::uint64_t cell = records.Cell(row);
      std::memcpy(&cells[row * cell_bytes], &cell, cell_bytes);
    }
    data.Release();
  }
  lane.stride = lane.width;
  return LaneView(lane, cells.data());
}

}  // namespace

Result<LaneView> StripeReader::Fetch(Lease& data, const Lane& lane, std::size_t first,
                                     std::size_t last) const {
  reads_.counts.bytes += DivideUp((last - first + 1) * lane.stride, 8);
  return LaneView::Fetch(data, lane, first, last);
}

Result<LaneView> StripeReader::FetchBlock(Lease& data, std::uint32_t block,
                                          std::vector<std::byte>& gathered) const {
  const Lane& lane = column_.values[block].lane;
  reads_.counts.bytes += DivideUp(RowsIn(block) * lane.stride, 8);
  FollowBlocks(data, column_, file_rows_, block, kBlockRows);
  if (lane.is_packed() || lane.width == 0 || data.Allows(lane.BytesOf(RowsIn(block)))) {
    return LaneView::FetchAll(data, lane, RowsIn(block));
  }
  return Gather(Lease(data_, reads_), lane, RowsIn(block), gathered);
}

void StripeReader::FollowStripes(Lease& data, Lane Stripe::* lane) const {
  const std::vector<Stripe>& stripes = column_.stripes;
  if (stripes.size() == 1) return;
  data.Follow(reads_.TrailOf(&(stripes[0].*lane)), first_row_ / kStripeRows, stripes.size(),
              [&](std::size_t i) { return (stripes[i].*lane).ExtentOf(0, stripes[i].entries); });
}

Result<void> StripeReader::KeepInRanges(std::uint32_t block, std::span<const Range> ranges,
                                        bool keeps_nulls, Words mask) const {
  const LaneBlock& zone = column_.values[block];
  ranges = RangesFrom(ranges, zone.least);
  ranges = {ranges.begin(), std::partition_point(ranges.begin(), ranges.end(), [&](Range range) {
              return range.least <= zone.most;
            })};
  Lease data(data_, reads_);
  ConstWords nulls;
  if (keeps_nulls || !ranges.empty()) {
    WINNOW_ASSIGN(nulls, FetchNulls(data, zone));
    nulls = nulls.first(std::min(nulls.size(), mask.size()));
  }
  std::array<std::uint64_t, kBlockWords> spared;  // Filled as far as it is used.
  for (std::size_t i = 0; i < nulls.size(); ++i) {
    spared[i] = keeps_nulls ? mask[i] & nulls[i] : 0;
    mask[i] &= ~nulls[i];
  }
  if (ranges.empty()) {
    std::fill(mask.begin(), mask.end(), 0);
  } else if (ranges[0].least > zone.least || ranges[0].most < zone.most) {
    std::vector<std::byte> gathered;
    WINNOW_ASSIGN(const LaneView cells, FetchBlock(data, block, gathered));
    winnow::KeepInRanges(cells, {zone.least, zone.most}, RowsIn(block), ranges, mask);
  }
  for (std::size_t i = 0; i < nulls.size(); ++i) mask[i] |= spared[i];
  return {};
}

Result<void> StripeReader::ReadCodes(std::uint32_t block,
                                     std::span<std::uint32_t, kBlockRows> codes) const {
  Lease data(data_, reads_);
  std::vector<std::byte> gathered;
  WINNOW_ASSIGN(const LaneView cells, FetchBlock(data, block, gathered));
  WINNOW_ASSIGN(const ConstWords nulls, FetchNulls(data, column_.values[block]));
  std::uint32_t most = UnpackLane(cells, RowsIn(block), codes.data());
  ForEachBit(nulls, [&](std::uint32_t row) { codes[row] = entries(); });
  // Under a NULL lies any number.
  if (most > entries()) most = std::ranges::max(codes.first(RowsIn(block)));
  if (most > entries()) return data_.Damaged(kStrayCode);
  return {};
}

Result<void> StripeReader::ReadEntries(Batch& into) const {
  into.Reset(column_.type, entries() + 1);
  into.nulls.back() = 1;
  Lease data(data_, reads_);
  FollowStripes(data, &Stripe::values);
  std::vector<std::int64_t> codes(entries());
  std::iota(codes.begin(), codes.end(), 0);
  return Decode(codes, 0, into);
}

Result<void> StripeReader::ReadCounts(std::vector<std::uint32_t>& counts) const {
  Lease data(data_, reads_);
  FollowStripes(data, &Stripe::counts);
  WINNOW_ASSIGN(const LaneView stored, Fetch(data, stripe_.counts, 0, entries() - 1));
  counts.resize(entries() + 1);
  std::uint64_t total = 0;
  for (std::size_t code = 0, end = entries(); code < end; ++code) {
    total += counts[code] = static_cast<std::uint32_t>(stored[code]);
  }
  if (total > rows()) return data_.Damaged("an index counts more rows than there are");
  counts.back() = static_cast<std::uint32_t>(rows() - total);
  return {};
}

Result<void> StripeReader::Decode(std::span<const std::int64_t> codes, std::size_t first,
                                  Batch& into) const {
  const std::uint8_t* nulls = into.nulls.data() + first;
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (nulls[i] != 0) continue;
    least = std::min<std::uint64_t>(least, codes[i]);
    most = std::max<std::uint64_t>(most, codes[i]);
  }
  if (least > most) return {};
  if (most >= entries()) return data_.Damaged(kStrayCode);
  const std::size_t last = most + (column_.is_variable() ? 1 : 0);
  Lease data(data_, reads_);
  WINNOW_ASSIGN(const LaneView values, LaneView::Fetch(data, stripe_.values, least, last));
  reads_.counts.bytes +=
      DivideUp(std::min(codes.size(), last - least + 1) * stripe_.values.stride, 8);
  if (!column_.is_variable()) {
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (nulls[i] == 0) SetOrdinal(into, first + i, values[codes[i]]);
    }
    return {};
  }
  std::vector<Extent> entries(codes.size());
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (nulls[i] != 0) continue;
    const auto start = static_cast<std::uint64_t>(values[codes[i]]);
    entries[i] = {start, static_cast<std::uint64_t>(values[codes[i] + 1]) - start};
    bytes += entries[i].size;
  }
  WINNOW_ASSIGN(const std::uint64_t spanned,
                KeepValues(data, entries, into.bytes.data() + first, into.arena));
  reads_.counts.bytes += std::min(bytes, spanned);  // Rows share their entries.
  return {};
}

Result<Ranges> StripeReader::CodesIn(std::span<const Range> ordinals) const {
  Lease data(data_, reads_);
  FollowStripes(data, &Stripe::values);
  WINNOW_ASSIGN(const LaneView values, LaneView::Fetch(data, stripe_.values, 0, entries() - 1));
  std::size_t probes = 0;
  // The first code from `begin` whose ordinal is not is_before().
  const auto search = [&](std::int64_t begin, auto is_before) {
    for (std::int64_t end = entries(); begin < end; ++probes) {
      const std::int64_t middle = (begin + end) / 2;
      if (is_before(values[middle])) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  };
  Ranges codes;
  std::int64_t end = 0;
  for (const Range range : RangesFrom(ordinals, values[0])) {
    if (end == entries()) break;
    const std::int64_t begin = search(end, [&](std::int64_t value) { return value < range.least; });
    end = search(begin, [&](std::int64_t value) { return value <= range.most; });
    if (begin != end) AppendRange({begin, end - 1}, codes);
  }
  reads_.counts.bytes +=
      DivideUp(std::min<std::size_t>(probes, entries()) * stripe_.values.stride, 8);
  return codes;
}

Result<std::uint64_t> StripeReader::BlocksWith(std::span<const Range> codes) const {
  // So many entries are in nearly every block, unless they are clustered, which zone maps see.
  constexpr std::int64_t kEntriesAskedMax = 64;
  Lease data(data_, reads_);
  std::int64_t asked = 0;
  std::uint64_t blocks = 0;
  for (const Range range : codes) {
    asked += range.most - range.least + 1;
    if (asked > kEntriesAskedMax) return ~std::uint64_t{0};
    WINNOW_ASSIGN(const LaneView stored, Fetch(data, stripe_.blocks, range.least, range.most));
    for (std::int64_t code = range.least; code <= range.most; ++code) blocks |= stored[code];
  }
  return blocks;
}

Result<bool> StripeReader::ListRows(std::uint16_t hash, std::size_t rows_max,
                                    std::vector<std::uint32_t>& rows) const {
  const std::size_t bucket = hash & (stripe_.buckets - 1);
  Lease data(data_, reads_);
  WINNOW_ASSIGN(const LaneView starts, Fetch(data, stripe_.bucket_starts, bucket, bucket + 1));
  const auto begin = static_cast<std::uint64_t>(starts[bucket]);
  const auto end = static_cast<std::uint64_t>(starts[bucket + 1]);
  if (begin > end || end > stripe_.listed_rows) {
    return data_.Damaged("a bucket lies outside its index");
  }
  if (rows.size() + (end - begin) > rows_max) return false;
  if (begin == end) return true;
  WINNOW_ASSIGN(const LaneView listed, Fetch(data, stripe_.bucket_rows, begin, end - 1));
  for (std::size_t i = begin; i < end; ++i) {
    const auto row = static_cast<std::uint64_t>(listed[i]);
    if (row >= this->rows()) return data_.Damaged("an index lists a row that is not there");
    rows.push_back(first_row_ + static_cast<std::uint32_t>(row));
  }
  return true;
}

}  // namespace winnow
