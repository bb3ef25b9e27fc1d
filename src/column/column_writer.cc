#include "column/column_writer.h"

#include <algorithm>
#include <array>

#include "base/bitset.h"
#include "column/ordinal.h"

namespace winnow {
namespace {

LaneBlock Measure(const Batch& source, std::span<const std::int64_t> ordinals) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t most = std::numeric_limits<std::int64_t>::min();
  for (std::size_t row = 0; row < ordinals.size(); ++row) {
    if (source.nulls[row] != 0) continue;
    least = std::min(least, ordinals[row]);
    most = std::max(most, ordinals[row]);
  }
  if (least > most) least = most = 0;
  const std::uint64_t span = static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least);
  const std::size_t width = span == 0 ? 0 : std::bit_ceil(DivideUp(std::bit_width(span), 8));
  return {.cells = 0,
          .nulls = LaneBlock::kNoNulls,
          .least = least,
          .most = most,
          .stride = 0,
          .width = static_cast<std::uint32_t>(width)};
}

}  // namespace

Result<void> ColumnWriter::AddBlock(std::span<const std::uint32_t> ids,
                                    std::span<const Batch> columns) {
  if (columns_.empty() || columns_.back().id != ids.back()) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      columns_.push_back({ids[i], columns[i].type, {}, {}});
    }
  }
  const std::span group = std::span(columns_).last(ids.size());
  const std::size_t rows = columns[0].size();
  std::vector<Lane> lanes;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const Batch& column = columns[i];
    lanes.push_back({&column, &group[i].values, std::vector<std::int64_t>(rows)});
    const bool variable = HoldingOf(column.type) == Holding::kBytes;
    if (variable) lanes.push_back({&column, &group[i].lengths, std::vector<std::int64_t>(rows)});
    for (std::size_t row = 0; row < rows; ++row) {
      if (column.nulls[row] != 0) continue;
      lanes.back().ordinals[row] =
          variable ? static_cast<std::int64_t>(column.bytes[row].size()) : OrdinalAt(column, row);
    }
  }
  WINNOW_TRY(WriteVariableBytes(lanes, rows));
  WINNOW_TRY(WriteCells(lanes, rows));
  for (std::size_t i = 0; i < group.size(); ++i) {
    WINNOW_TRY(WriteNulls(columns[i], group[i].values.back()));
  }
  return {};
}

Result<void> ColumnWriter::WriteVariableBytes(std::span<Lane> lanes, std::size_t rows) {
  std::vector<Lane*> starts;
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    if (HoldingOf(lanes[i].source->type) == Holding::kBytes) starts.push_back(&lanes[i++]);
  }
  for (std::size_t row = 0; row < rows && !starts.empty(); ++row) {
    for (Lane* lane : starts) {
      if (lane->source->nulls[row] != 0) continue;
      lane->ordinals[row] = static_cast<std::int64_t>(file_.section_size());
      WINNOW_TRY(file_.Append(AsBytes(lane->source->bytes[row])));
    }
  }
  return Align();
}

Result<void> ColumnWriter::WriteCells(std::span<Lane> lanes, std::size_t rows) {
  std::uint32_t stride = 0;
  for (Lane& lane : lanes) {
    stride += lane.blocks->emplace_back(Measure(*lane.source, lane.ordinals)).width;
  }
  cells_.assign(rows * stride, std::byte{0});
  std::size_t place = 0;
  for (Lane& lane : lanes) {
    LaneBlock& block = lane.blocks->back();
    block.cells = file_.section_size() + place;
    block.stride = stride;
    for (std::size_t row = 0; row < rows && block.width != 0; ++row) {
      if (lane.source->nulls[row] != 0) continue;
      const std::uint64_t cell =
          static_cast<std::uint64_t>(lane.ordinals[row]) - static_cast<std::uint64_t>(block.least);
      std::memcpy(&cells_[row * stride + place], &cell, block.width);
    }
    place += block.width;
  }
  WINNOW_TRY(file_.Append(cells_));
  return Align();
}

Result<void> ColumnWriter::WriteNulls(const Batch& column, LaneBlock& block) {
  std::array<std::uint64_t, kBlockWords> words{};
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.nulls[row] != 0) SetBit(words, row);
  }
  if (!AnyBit(words)) return {};
  block.nulls = file_.section_size();
  return file_.Append(AsBytes(words));
}

Result<void> ColumnWriter::Align() {
  constexpr std::array<std::byte, 8> kZeros{};
  return file_.Append(Bytes(kZeros).first(RoundUp(file_.section_size(), 8) - file_.section_size()));
}

Result<void> ColumnWriter::Finish(const BloomFilter& keys) {
  file_.EndSection();
  ByteWriter directory;
  directory.Put<std::uint64_t>(columns_.size());
  for (const StoredColumn& column : columns_) {
    directory.Put(column.id);
    directory.Put(column.type);
    directory.PutArray(column.values);
    directory.PutArray(column.lengths);
  }
  WINNOW_TRY(file_.AddSection(directory.bytes()));
  return file_.AddSection(keys.bytes());
}

}  // namespace winnow
