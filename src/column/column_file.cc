#include "column/column_file.h"

#include <algorithm>

#include "column/range_kernel.h"

namespace winnow {
namespace {

// Whether every cell and bitmap of the lane lies within the data.
bool Fits(std::span<const LaneBlock> lane, std::uint32_t rows, std::uint64_t data_bytes) {
  if (lane.size() != DivideUp(rows, kBlockRows)) return false;
  for (const LaneBlock& block : lane) {
    const std::uint64_t count = std::min(rows, kBlockRows);
    rows -= static_cast<std::uint32_t>(count);
    if (block.width > 8 || (block.width & (block.width - 1)) != 0 || block.cells > data_bytes ||
        (block.width != 0 && (count - 1) * block.stride + block.width > data_bytes - block.cells) ||
        (block.nulls != LaneBlock::kNoNulls && (block.nulls % 8 != 0 || block.nulls > data_bytes ||
                                                kBlockRows / 8 > data_bytes - block.nulls))) {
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
    if (row < run.last || (row - run.last) * stride > kPageBytes) break;
    run.last = row;
  }
  return run;
}

}  // namespace

ColumnFile::ColumnFile(MappedSection data, std::vector<StoredColumn> columns, BloomFilter keys,
                       std::uint32_t rows)
    : data_(std::move(data)), columns_(std::move(columns)), keys_(std::move(keys)), rows_(rows) {}

Result<ColumnFile> ColumnFile::Open(FileSystem& files, const std::string& path, std::uint64_t seal,
                                    std::uint32_t rows) {
  WINNOW_ASSIGN(CheckedFile file,
                CheckedFile::Open(files, path, kColumnFileFormat, kColumnFileSections, seal));
  WINNOW_ASSIGN(const Buffer<std::byte> directory, file.Load<std::byte>(1));
  WINNOW_ASSIGN(Buffer<std::uint64_t> keys, file.Load<std::uint64_t>(2));
  ByteReader in(directory);
  std::vector<StoredColumn> columns;
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    columns.push_back({.id = in.Get<std::uint32_t>(),
                       .type = in.Get<Type>(),
                       .values = in.GetArray<LaneBlock>(),
                       .lengths = in.GetArray<LaneBlock>()});
    const StoredColumn& column = columns.back();
    const std::uint32_t lengths = HoldingOf(column.type) == Holding::kBytes ? rows : 0;
    if (!Fits(column.values, rows, file.section_size(0)) ||
        !Fits(column.lengths, lengths, file.section_size(0))) {
      in.Reject();
    }
  }
  if (!in.finished() || columns.empty() || rows == 0) {
    return file.Damaged("its directory is malformed");
  }
  WINNOW_ASSIGN(MappedSection data, MappedSection::Map(std::move(file), 0));
  return ColumnFile(std::move(data), std::move(columns), BloomFilter(std::move(keys)), rows);
}

const StoredColumn* ColumnFile::Find(std::uint32_t id) const {
  const auto found = std::find_if(columns_.begin(), columns_.end(),
                                  [&](const StoredColumn& column) { return column.id == id; });
  return found == columns_.end() ? nullptr : &*found;
}

std::uint32_t ColumnFile::RowsIn(std::size_t block) const {
  return std::min(kBlockRows, rows_ - static_cast<std::uint32_t>(block) * kBlockRows);
}

Result<ConstWords> ColumnFile::FetchNulls(const LaneBlock& block) const {
  if (block.nulls == LaneBlock::kNoNulls) return ConstWords();
  WINNOW_ASSIGN(const std::byte* bitmap, data_.Fetch({block.nulls, kBlockRows / 8}));
  return ConstWords(reinterpret_cast<const std::uint64_t*>(bitmap), kBlockWords);
}

Result<std::string_view> ColumnFile::FetchBytes(std::int64_t start, std::int64_t length) const {
  if (length == 0) return std::string_view();
  const Extent span{static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(length)};
  if (span.offset > data_.size() || span.size > data_.size() - span.offset) {
    return data_.Damaged("a value lies outside its data");
  }
  WINNOW_ASSIGN(const std::byte* bytes, data_.Fetch(span));
  return AsText({bytes, span.size});
}

// Calls store(i, ordinal) for each of `rows`.
template <class Store>
Result<void> ColumnFile::ReadLane(std::span<const LaneBlock> lane,
                                  std::span<const std::uint32_t> rows, std::uint8_t* nulls,
                                  std::uint64_t& bytes_read, Store store) const {
  for (std::size_t done = 0; done < rows.size();) {
    const LaneBlock block = lane[rows[done] / kBlockRows];
    const std::size_t stride = block.stride;
    const Run run = FindRun(rows.subspan(done), stride);
    const std::size_t end = done + run.count;
    if (block.width == 0) {
      for (std::size_t i = done; i < end; ++i) store(i, block.least);
    } else {
      const Extent span{block.cells + run.first * stride,
                        (run.last - run.first) * stride + block.width};
      WINNOW_ASSIGN(const std::byte* cells, data_.Fetch(span));
      for (std::size_t i = done; i < end; ++i) {
        store(i, block.Decode(cells + (rows[i] % kBlockRows - run.first) * stride));
      }
      bytes_read += run.count * stride;
    }
    if (block.nulls != LaneBlock::kNoNulls) {
      WINNOW_ASSIGN(const ConstWords bitmap, FetchNulls(block));
      for (std::size_t i = done; i < end; ++i) {
        nulls[i] = TestBit(bitmap, rows[i] % kBlockRows) ? 1 : 0;
      }
    }
    done = end;
  }
  return {};
}

Result<void> ColumnFile::Read(const StoredColumn& column, std::span<const std::uint32_t> rows,
                              Batch& into, std::uint64_t& bytes_read) const {
  std::uint8_t* nulls = into.nulls.data();
  const Type type = column.type;
  if (HoldingOf(type) == Holding::kReal) {
    return ReadLane(column.values, rows, nulls, bytes_read,
                    [type, out = into.reals.data()](std::size_t i, std::int64_t ordinal) {
                      out[i] = RealOfOrdinal(type, ordinal);
                    });
  }
  const auto read_integers = [&](std::span<const LaneBlock> lane, std::int64_t* out,
                                 std::uint64_t& bytes) {
    return ReadLane(lane, rows, nulls, bytes,
                    [out](std::size_t i, std::int64_t ordinal) { out[i] = ordinal; });
  };
  if (HoldingOf(type) == Holding::kInteger) {
    return read_integers(column.values, into.integers.data(), bytes_read);
  }
  into.integers.resize(2 * rows.size());  // As scratch.
  std::int64_t* starts = into.integers.data();
  std::int64_t* lengths = starts + rows.size();
  std::uint64_t same_records = 0;
  WINNOW_TRY(read_integers(column.values, starts, bytes_read));
  WINNOW_TRY(read_integers(column.lengths, lengths, same_records));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (nulls[i] != 0) continue;
    WINNOW_ASSIGN(into.bytes[i], FetchBytes(starts[i], lengths[i]));
    bytes_read += into.bytes[i].size();
  }
  return {};
}

Result<void> ColumnFile::KeepInRanges(const StoredColumn& column, std::size_t block,
                                      std::span<const Range> ranges, Words mask,
                                      std::uint64_t& bytes_read) const {
  const LaneBlock& zone = column.values[block];
  ranges = RangesFrom(ranges, zone.least);
  ranges = {ranges.begin(), std::partition_point(ranges.begin(), ranges.end(), [&](Range range) {
              return range.least <= zone.most;
            })};
  if (ranges.empty()) {
    std::fill(mask.begin(), mask.end(), 0);
    return {};
  }
  if (ranges[0].least > zone.least || ranges[0].most < zone.most) {
    const std::size_t rows = RowsIn(block);
    WINNOW_ASSIGN(const std::byte* cells,
                  data_.Fetch({zone.cells, (rows - 1) * zone.stride + zone.width}));
    winnow::KeepInRanges(zone, cells, rows, ranges, mask);
    bytes_read += rows * zone.stride;
  }
  WINNOW_ASSIGN(const ConstWords nulls, FetchNulls(zone));
  for (std::size_t i = 0; i < std::min(nulls.size(), mask.size()); ++i) mask[i] &= ~nulls[i];
  return {};
}

Result<std::int64_t> ColumnFile::OrdinalOf(std::span<const LaneBlock> lane,
                                           std::uint32_t row) const {
  const LaneBlock& block = lane[row / kBlockRows];
  if (block.width == 0) return block.least;
  const std::uint64_t place = std::uint64_t{row % kBlockRows} * block.stride;
  WINNOW_ASSIGN(const std::byte* cell, data_.Fetch({block.cells + place, block.width}));
  return block.Decode(cell);
}

Result<std::strong_ordering> ColumnFile::CompareKey(std::uint32_t row, const Value& key) const {
  const StoredColumn& keys = columns_[0];
  WINNOW_ASSIGN(const std::int64_t ordinal, OrdinalOf(keys.values, row));
  if (keys.type == Type::kInt) return ordinal <=> key.integer();
  WINNOW_ASSIGN(const std::int64_t length, OrdinalOf(keys.lengths, row));
  WINNOW_ASSIGN(const std::string_view stored, FetchBytes(ordinal, length));
  return stored <=> key.bytes();
}

Result<std::optional<std::uint32_t>> ColumnFile::FindKey(const Value& key,
                                                         std::uint64_t hash) const {
  std::uint32_t begin = 0;
  std::uint32_t end = rows_;
  if (columns_[0].type == Type::kInt) {
    const std::vector<LaneBlock>& blocks = columns_[0].values;
    const auto block = std::partition_point(
        blocks.begin(), blocks.end(), [&](const LaneBlock& b) { return b.most < key.integer(); });
    if (block == blocks.end() || block->least > key.integer()) return std::nullopt;
    const auto number = static_cast<std::uint32_t>(block - blocks.begin());
    begin = number * kBlockRows;
    end = begin + RowsIn(number);
    // A block of consecutive keys needs no read.
    if (block->least + (RowsIn(number) - 1) == block->most) {
      return begin + static_cast<std::uint32_t>(key.integer() - block->least);
    }
  }
  if (!keys_.MayContain(hash)) return std::nullopt;
  while (begin < end) {
    const std::uint32_t middle = begin + (end - begin) / 2;
    WINNOW_ASSIGN(const std::strong_ordering order, CompareKey(middle, key));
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
