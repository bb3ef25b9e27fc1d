#include "column/column_file.h"

#include <algorithm>

#include "column/bloom_filter.h"
#include "column/column_reading.h"

namespace winnow {
namespace {

// These say whether every lane and bitmap lies within the data.
bool Fits(const Stripe& stripe, bool is_variable, std::uint64_t data_bytes) {
  const auto fits = [&](const Lane& lane, std::size_t count) {
    return lane.is_packed() && lane.Fits(count, data_bytes);
  };
  return stripe.entries <= kEntriesMax && (stripe.entries != 0 || stripe.is_coded == 0) &&
         stripe.listed_rows <= kStripeRows && (stripe.buckets & (stripe.buckets - 1)) == 0 &&
         fits(stripe.values, stripe.entries + (is_variable ? 1 : 0)) &&
         fits(stripe.counts, stripe.entries) && fits(stripe.blocks, stripe.entries) &&
         fits(stripe.bucket_starts, std::size_t{stripe.buckets} + 1) &&
         fits(stripe.bucket_rows, stripe.listed_rows);
}

bool Fits(const StoredColumn& column, std::uint32_t rows, std::uint64_t data_bytes) {
  if (column.type > Type::kVector || column.values.size() != DivideUp(rows, kBlockRows) ||
      column.stripes.size() != DivideUp(rows, kStripeRows)) {
    return false;
  }
  for (std::size_t block = 0; block < column.values.size(); ++block) {
    const std::size_t count = std::min<std::size_t>(rows - block * kBlockRows, kBlockRows);
    const Stripe& stripe = column.stripes[block / kStripeBlocks];
    const std::uint64_t nulls = column.values[block].nulls;
    if ((block % kStripeBlocks == 0 && !Fits(stripe, column.is_variable(), data_bytes)) ||
        !column.values[block].lane.Fits(count, data_bytes) ||
        (nulls != LaneBlock::kNoNulls &&
         (nulls % 8 != 0 || nulls > data_bytes || kBlockRows / 8 > data_bytes - nulls))) {
      return false;
    }
    if (column.is_variable() && stripe.is_coded == 0 &&
        (stripe.first_length + block % kStripeBlocks >= column.lengths.size() ||
         !column.LengthsOf(block).Fits(count, data_bytes))) {
      return false;
    }
  }
  return true;
}

// The rows at the front of a list that are worth fetching as one span of a block.
struct Run {
  std::size_t count = 1;
  std::uint32_t first;  // The least and the greatest, within the block.
  std::uint32_t last;
};

Run FindRun(std::span<const std::uint32_t> rows, std::size_t stride) {
  const std::uint32_t block = rows[0] / kBlockRows;
  Run run{.first = rows[0] % kBlockRows, .last = rows[0] % kBlockRows};
  for (; run.count < rows.size() && rows[run.count] / kBlockRows == block; ++run.count) {
    const std::uint32_t row = rows[run.count] % kBlockRows;
    if (row < run.last || (row - run.last) * stride > 8 * kPageBytes ||
        (row - run.first) * stride > 4 * kReadBytesMax) {
      break;
    }
    run.last = row;
  }
  return run;
}

// Calls use(cells, begin, end) for runs of `rows`, with their cells of lane_of(block).
template <class LaneOf, class Use>
Result<void> ForEachRun(Lease& data, std::span<const std::uint32_t> rows, const LaneOf& lane_of,
                        const Use& use) {
  const auto cell_of = [&](std::size_t i) {
    return lane_of(rows[i] / kBlockRows).ExtentOf(rows[i] % kBlockRows, rows[i] % kBlockRows);
  };
  // The few rows of an answer lie far apart, and each would wait for memory in turn.
  constexpr std::size_t kScatteredRowsMax = 128;
  if (rows.size() <= kScatteredRowsMax) {
    for (std::size_t i = 0; i < rows.size(); ++i) Prefetch(data.start() + cell_of(i).offset, 1);
  }
  Trail trail{.is_certain = true};
  for (std::size_t done = 0; done < rows.size();) {
    const Lane& lane = lane_of(rows[done] / kBlockRows);
    const Run run = FindRun(rows.subspan(done), lane.stride);
    if (run.count != rows.size()) data.Follow(trail, done, rows.size(), cell_of);
    WINNOW_ASSIGN(const LaneView cells, LaneView::Fetch(data, lane, run.first, run.last));
    WINNOW_TRY(use(cells, done, done + run.count));
    data.Release();
    done += run.count;
  }
  return {};
}

// Ordinals, codes or starts.
Result<void> ReadNumbers(Lease& data, const StoredColumn& column,
                         std::span<const std::uint32_t> rows, std::uint8_t* nulls,
                         std::int64_t* numbers) {
  return ForEachRun(
      data, rows, [&](std::size_t block) -> const Lane& { return column.values[block].lane; },
      [&](const LaneView cells, std::size_t begin, std::size_t end) -> Result<void> {
        for (std::size_t i = begin; i < end; ++i) numbers[i] = cells[rows[i] % kBlockRows];
        data.stream().counts.bytes += DivideUp((end - begin) * cells.lane().stride, 8);
        WINNOW_ASSIGN(const ConstWords bitmap,
                      FetchNulls(data, column.values[rows[begin] / kBlockRows]));
        for (std::size_t i = begin; i < end && !bitmap.empty(); ++i) {
          if (!TestBit(bitmap, rows[i] % kBlockRows)) continue;
          nulls[i] = 1;
          numbers[i] = 0;  // Along a slope, it might have been no real's ordinal.
        }
        return {};
      });
}

// Of into[first] and on, given their starts.
Result<void> ReadBytes(Lease& data, const StoredColumn& column, std::span<const std::uint32_t> rows,
                       std::size_t first, Batch& into) {
  std::vector<Extent> values(rows.size());
  std::uint64_t& bytes = data.stream().counts.bytes;
  WINNOW_TRY(ForEachRun(
      data, rows, [&](std::size_t block) -> const Lane& { return column.LengthsOf(block); },
      [&](const LaneView lengths, std::size_t begin, std::size_t end) -> Result<void> {
        // In a record, they were counted along with the starts.
        if (lengths.lane().is_packed()) bytes += DivideUp((end - begin) * lengths.lane().stride, 8);
        for (std::size_t i = begin; i < end; ++i) {
          if (into.nulls[first + i] != 0) continue;
          values[i] = {static_cast<std::uint64_t>(into.integers[first + i]),
                       static_cast<std::uint64_t>(lengths[rows[i] % kBlockRows])};
          bytes += values[i].size;
        }
        return {};
      }));
  WINNOW_TRY(KeepValues(data, values, into.bytes.data() + first, into.arena));
  return {};
}

Result<std::int64_t> NumberOf(Lease& data, const Lane& lane, std::uint32_t row) {
  const std::size_t i = row % kBlockRows;
  WINNOW_ASSIGN(const LaneView cells, LaneView::Fetch(data, lane, i, i));
  return cells[i];
}

}  // namespace

ColumnFile::ColumnFile(std::unique_ptr<const Section> data, std::vector<StoredColumn> columns,
                       std::unique_ptr<const Section> key_filter, std::uint32_t rows)
    : data_(std::move(data)),
      columns_(std::move(columns)),
      key_filter_(std::move(key_filter)),
      rows_(rows) {}

Result<ColumnFile> ColumnFile::Open(std::shared_ptr<const CheckedFile> file,
                                    std::shared_ptr<PageCache> cache, std::uint32_t rows) {
  WINNOW_ASSIGN(const Buffer<std::byte> directory, file->Load<std::byte>(1));
  ByteReader in(directory);
  std::vector<StoredColumn> columns;
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    columns.push_back({.id = in.Get<std::uint32_t>(),
                       .type = in.Get<Type>(),
                       .values = in.GetArray<LaneBlock>(),
                       .lengths = in.GetArray<Lane>(),
                       .stripes = in.GetArray<Stripe>()});
    if (!Fits(columns.back(), rows, file->section_size(0))) in.Reject();
  }
  if (!in.finished() || columns.empty() || rows == 0 ||
      std::ranges::any_of(columns[0].stripes, &Stripe::is_coded)) {
    return file->Damaged("its directory is malformed");
  }
  std::unique_ptr<const Section> key_filter;
  if (file->section_size(2) >= BloomFilter::kLineBytes) {
    WINNOW_ASSIGN(key_filter, Section::Open(file, 2, Tier::kData, cache));
  }
  WINNOW_ASSIGN(auto data, Section::Open(std::move(file), 0, Tier::kData, std::move(cache)));
  return ColumnFile(std::move(data), std::move(columns), std::move(key_filter), rows);
}

const StoredColumn* ColumnFile::Find(std::uint32_t id) const {
  const auto found = std::find_if(columns_.begin(), columns_.end(),
                                  [&](const StoredColumn& column) { return column.id == id; });
  return found == columns_.end() ? nullptr : &*found;
}

std::uint32_t ColumnFile::RowsIn(std::size_t block) const {
  return std::min(kBlockRows, rows_ - static_cast<std::uint32_t>(block) * kBlockRows);
}

Result<void> ColumnFile::Read(const StoredColumn& column, std::span<const std::uint32_t> rows,
                              Batch& into, ReadStream& reads) const {
  into.integers.resize(rows.size());  // As scratch, for the other types.
  if (rows.empty()) return {};
  std::int64_t* numbers = into.integers.data();
  Lease data(*data_, reads);
  if (const std::uint32_t block = rows.back() / kBlockRows; block - rows[0] / kBlockRows <= 1) {
    FollowBlocks(data, column, rows_, block, rows.size());
  }
  WINNOW_TRY(ReadNumbers(data, column, rows, into.nulls.data(), numbers));
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    end = column.stripes.size() == 1 ? rows.size() : first + 1;
    while (end < rows.size() && rows[end] / kStripeRows == rows[first] / kStripeRows) ++end;
    const StripeReader stripe = ReadStripe(column, rows[first] / kBlockRows, reads);
    if (stripe.is_coded()) {
      WINNOW_TRY(stripe.Decode({numbers + first, end - first}, first, into));
    } else if (column.is_variable()) {
      WINNOW_TRY(ReadBytes(data, column, rows.subspan(first, end - first), first, into));
    } else if (const Type type = column.type; HoldingOf(type) == Holding::kReal) {
      for (std::size_t i = first; i < end; ++i) into.reals[i] = RealOfOrdinal(type, numbers[i]);
    }
  }
  return {};
}

Result<std::strong_ordering> ColumnFile::CompareKey(Lease& data, std::uint32_t row,
                                                    const Value& key) const {
  const StoredColumn& keys = columns_[0];
  data.Release();
  WINNOW_ASSIGN(const std::int64_t number, NumberOf(data, keys.values[row / kBlockRows].lane, row));
  if (!keys.is_variable()) return number <=> key.integer();
  WINNOW_ASSIGN(const std::int64_t length, NumberOf(data, keys.LengthsOf(row / kBlockRows), row));
  const Extent value{static_cast<std::uint64_t>(number), static_cast<std::uint64_t>(length)};
  std::string_view stored;
  Arena copy;
  WINNOW_TRY(KeepValues(data, {&value, 1}, &stored, copy));
  return stored <=> key.bytes();
}

// The filter only saves time, so a page of it that cannot be read fails no write and no start.
bool ColumnFile::MayHaveKey(std::uint64_t hash, ReadStream& reads) const {
  if (key_filter_ == nullptr) return true;
  Lease filter(*key_filter_, reads);
  const Result<const std::byte*> line =
      filter.Fetch({BloomFilter::LineOf(hash, key_filter_->size()), BloomFilter::kLineBytes});
  return !line || BloomFilter::MayContain(*line, hash);
}

Result<std::optional<std::uint32_t>> ColumnFile::FindKey(const Value& key, std::uint64_t hash,
                                                         ReadStream& reads) const {
  std::uint32_t begin = 0;
  std::uint32_t end = rows_;
  if (columns_[0].type == Type::kInt) {
    const std::vector<LaneBlock>& blocks = columns_[0].values;
    if (blocks.back().most < key.integer()) return std::nullopt;  // As most new keys are.
    const auto block = std::partition_point(
        blocks.begin(), blocks.end(), [&](const LaneBlock& b) { return b.most < key.integer(); });
    if (block->least > key.integer()) return std::nullopt;
    const auto number = static_cast<std::uint32_t>(block - blocks.begin());
    begin = number * kBlockRows;
    end = begin + RowsIn(number);
    // A block of consecutive keys needs no read.
    if (AreConsecutive(block->least, block->most, RowsIn(number))) {
      return begin + static_cast<std::uint32_t>(key.integer() - block->least);
    }
  }
  if (!MayHaveKey(hash, reads)) return std::nullopt;
  for (Lease data(*data_, reads); begin < end;) {
    const std::uint32_t middle = begin + (end - begin) / 2;
    WINNOW_ASSIGN(const std::strong_ordering order, CompareKey(data, middle, key));
    if (order == std::strong_ordering::equal) return middle;
    if (order == std::strong_ordering::less) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return std::nullopt;
}

}  // namespace winnow
