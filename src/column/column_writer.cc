#include "column/column_writer.h"

#include <algorithm>
#include <array>

#include "base/bitset.h"
#include "column/ordinal.h"

namespace winnow {
namespace {

// With more entries, saying which blocks have each would take over a bit for each row.
constexpr std::size_t kMappedEntriesMax = kBlockRows;
constexpr DictionaryBuilder::Limits kColumnarLimits = {kEntriesMax, std::size_t{8} << 20};
constexpr DictionaryBuilder::Limits kRowwiseLimits = {kMappedEntriesMax, std::size_t{512} << 10};

// As an index if each entry stands for many rows, and otherwise if it makes a column smaller.
bool Pays(const DictionaryBuilder& dictionary, Type type, bool may_code) {
  constexpr std::size_t kIndexedRowsMin = 16;
  constexpr std::size_t kCountBits = 8;
  const std::size_t entries = dictionary.entries();
  if (entries == 0) return false;
  if (entries * kIndexedRowsMin <= dictionary.rows()) return true;
  if (!may_code || 2 * entries > dictionary.rows()) return false;
  if (HoldingOf(type) == Holding::kBytes) return true;
  std::size_t plain_bits = 0;
  std::vector<std::int64_t> ordinals;
  for (std::size_t block = 0; block < dictionary.blocks(); ++block) {
    ordinals.clear();
    for (const std::uint16_t code : dictionary.CodesOf(block)) {
      if (code != DictionaryBuilder::kNull) ordinals.push_back(dictionary.OrdinalOf(code));
    }
    plain_bits += ordinals.size() * Lane::For(ordinals, {}, false).width;
  }
  const std::size_t entry_bits = kCountBits + (type == Type::kFloat ? 32 : 64);
  return dictionary.rows() * std::bit_width(entries - 1) + entries * entry_bits < plain_bits;
}

Range ZoneOf(std::span<const std::int64_t> numbers, ConstWords nulls) {
  Range zone{std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::int64_t>::min()};
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    if (TestBit(nulls, row)) continue;
    zone = {std::min(zone.least, numbers[row]), std::max(zone.most, numbers[row])};
  }
  return zone.least > zone.most ? Range{0, 0} : zone;
}

}  // namespace

Result<void> ColumnWriter::AddBlock(std::span<const std::uint32_t> ids,
                                    std::span<const Batch> columns) {
  const bool is_new = columns_.empty() || columns_.back().id != ids.back();
  if (is_new || stripe_blocks_ == kStripeBlocks) {
    WINNOW_TRY(EndStripe());
    for (std::size_t i = 0; i < ids.size() && is_new; ++i) {
      columns_.push_back({ids[i], columns[i].type, {}, {}, {}});
    }
    group_size_ = ids.size();
    StartStripe();
  }
  ++stripe_blocks_;
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    Index& index = indexes_[i];
    if (index.dictionary && !index.dictionary->Add(columns[i])) WINNOW_TRY(DropDictionary(index));
    if (!index.dictionary) index.buckets.Add(columns[i]);
  }
  return holds_blocks_back() ? Result<void>() : WriteValues(columns);
}

void ColumnWriter::StartStripe() {
  stripe_blocks_ = 0;
  for (StoredColumn& column : group()) {
    column.stripes.emplace_back().first_length = static_cast<std::uint32_t>(column.lengths.size());
    if (columns_.size() == 1 || indexes_.size() == kIndexedColumnsMax) continue;
    Index& index = indexes_.emplace_back();
    if (column.type == Type::kVector) continue;
    index.dictionary.emplace(column.type, group_size_ == 1 ? kColumnarLimits : kRowwiseLimits);
  }
}

Result<void> ColumnWriter::EndStripe() {
  for (std::size_t i = 0; i < indexes_.size(); ++i) {
    Index& index = indexes_[i];
    StoredColumn& column = group()[i];
    if (index.dictionary && !Pays(*index.dictionary, column.type, group_size_ == 1)) {
      const bool is_all_null = index.dictionary->entries() == 0;
      WINNOW_TRY(DropDictionary(index));
      if (is_all_null) continue;
    }
    if (index.dictionary) {
      index.dictionary->Sort();
      if (group_size_ == 1) WINNOW_TRY(WriteCodes(*index.dictionary, column));
      WINNOW_TRY(WriteDictionary(*index.dictionary, column));
      if (index.dictionary->entries() <= kMappedEntriesMax) continue;
      for (std::size_t block = 0; block < stripe_blocks_; ++block) {
        index.dictionary->Restore(block, restored_);
        index.buckets.Add(restored_);
      }
    }
    const BucketBuilder::Lists lists = index.buckets.Finish();
    if (lists.rows.empty()) continue;
    Stripe& stripe = column.stripes.back();
    stripe.buckets = static_cast<std::uint32_t>(lists.starts.size() - 1);
    stripe.listed_rows = lists.rows.size();
    WINNOW_ASSIGN(stripe.bucket_starts, WriteLane(lists.starts));
    WINNOW_ASSIGN(stripe.bucket_rows, WriteLane(lists.rows));
  }
  indexes_.clear();
  return {};
}

Result<void> ColumnWriter::DropDictionary(Index& index) {
  for (std::size_t block = 0; block < index.dictionary->blocks(); ++block) {
    index.dictionary->Restore(block, restored_);
    index.buckets.Add(restored_);
    if (holds_blocks_back()) WINNOW_TRY(WriteValues({&restored_, 1}));
  }
  index.dictionary.reset();
  return {};
}

Result<void> ColumnWriter::WriteDictionary(const DictionaryBuilder& dictionary,
                                           StoredColumn& column) {
  Stripe& stripe = column.stripes.back();
  stripe.entries = static_cast<std::uint32_t>(dictionary.entries());
  std::vector<std::int64_t> values;
  for (std::size_t code = 0; code < stripe.entries; ++code) {
    values.push_back(column.is_variable() ? static_cast<std::int64_t>(file_.section_size())
                                          : dictionary.OrdinalOf(code));
    if (column.is_variable()) WINNOW_TRY(file_.Append(AsBytes(dictionary.BytesOf(code))));
  }
  if (column.is_variable()) values.push_back(static_cast<std::int64_t>(file_.section_size()));
  WINNOW_TRY(Align());
  WINNOW_ASSIGN(stripe.values, WriteLane(values));

  std::vector<std::int64_t> counts(stripe.entries);
  std::vector<std::int64_t> blocks(stripe.entries);
  for (std::size_t block = 0; block < dictionary.blocks(); ++block) {
    for (const std::uint16_t code : dictionary.CodesOf(block)) {
      if (code == DictionaryBuilder::kNull) continue;
      ++counts[code];
      blocks[code] |= std::int64_t{1} << block;
    }
  }
  if (stripe.entries > kMappedEntriesMax) std::ranges::fill(blocks, -1);
  WINNOW_ASSIGN(stripe.counts, WriteLane(counts));
  WINNOW_ASSIGN(stripe.blocks, WriteLane(blocks));
  return {};
}

Result<void> ColumnWriter::WriteCodes(const DictionaryBuilder& dictionary, StoredColumn& column) {
  column.stripes.back().is_coded = 1;
  for (std::size_t block = 0; block < dictionary.blocks(); ++block) {
    const std::span<const std::uint16_t> codes = dictionary.CodesOf(block);
    Numbers lane;
    lane.values.assign(codes.begin(), codes.end());
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (codes[row] == DictionaryBuilder::kNull) SetBit(lane.nulls, row);
    }
    WINNOW_TRY(WriteCells({&lane, 1}, false));
    WINNOW_TRY(WriteNulls(lane));
    column.values.push_back(lane.block);
  }
  return {};
}

Result<void> ColumnWriter::WriteValues(std::span<const Batch> columns) {
  std::vector<Numbers> lanes;
  for (const Batch& column : columns) {
    const bool is_variable = HoldingOf(column.type) == Holding::kBytes;
    Numbers lane;
    lane.values.resize(column.size());
    for (std::size_t row = 0; row < column.size(); ++row) {
      if (column.nulls[row] != 0) {
        SetBit(lane.nulls, row);
      } else {
        lane.values[row] = is_variable ? static_cast<std::int64_t>(column.bytes[row].size())
                                       : OrdinalAt(column, row);
      }
    }
    if (is_variable) lanes.emplace_back(lane).strings = &column;
    lanes.push_back(std::move(lane));
  }
  WINNOW_TRY(WriteVariableBytes(lanes));
  WINNOW_TRY(WriteCells(lanes, columns.size() > 1));
  auto lane = lanes.begin();
  for (StoredColumn& column : group()) {
    WINNOW_TRY(WriteNulls(*lane));
    column.values.push_back(lane++->block);
    if (column.is_variable()) column.lengths.push_back(lane++->block.lane);
  }
  return {};
}

Result<void> ColumnWriter::WriteVariableBytes(std::span<Numbers> lanes) {
  std::vector<Numbers*> starts;
  for (Numbers& lane : lanes) {
    if (lane.strings != nullptr) starts.push_back(&lane);
  }
  for (std::size_t row = 0; row < lanes[0].values.size() && !starts.empty(); ++row) {
    for (Numbers* lane : starts) {
      if (lane->strings->nulls[row] != 0) continue;
      lane->values[row] = static_cast<std::int64_t>(file_.section_size());
      WINNOW_TRY(file_.Append(AsBytes(lane->strings->bytes[row])));
    }
  }
  return Align();
}

Result<void> ColumnWriter::WriteCells(std::span<Numbers> lanes, bool in_records) {
  const std::size_t rows = lanes[0].values.size();
  std::uint32_t record_bits = 0;
  for (Numbers& lane : lanes) {
    const Range zone = ZoneOf(lane.values, lane.nulls);
    lane.block = {.lane = Lane::For(lane.values, lane.nulls, in_records),
                  .least = zone.least,
                  .most = zone.most};
    record_bits += lane.block.lane.width;
  }
  const std::size_t bytes = RoundUp(rows, 64) * record_bits / 8;
  cells_.assign(bytes + sizeof(std::uint64_t), std::byte{0});
  std::size_t place = 0;
  for (Numbers& numbers : lanes) {
    Lane& lane = numbers.block.lane;
    if (lane.width == 0) continue;
    lane.cells = file_.section_size() + place;
    if (in_records) lane.stride = record_bits;
    lane.Pack(numbers.values, numbers.nulls, &cells_[place]);
    place += in_records ? lane.width / 8 : lane.BytesOf(rows);
  }
  return file_.Append(Bytes(cells_).first(bytes));
}

Result<void> ColumnWriter::WriteNulls(Numbers& lane) {
  if (!AnyBit(lane.nulls)) return {};
  lane.block.nulls = file_.section_size();
  return file_.Append(AsBytes(lane.nulls));
}

Result<Lane> ColumnWriter::WriteLane(std::span<const std::int64_t> numbers) {
  Lane lane = Lane::For(numbers, {}, false);
  lane.cells = file_.section_size();
  cells_.assign(lane.BytesOf(numbers.size()) + sizeof(std::uint64_t), std::byte{0});
  lane.Pack(numbers, {}, cells_.data());
  WINNOW_TRY(file_.Append(Bytes(cells_).first(lane.BytesOf(numbers.size()))));
  return lane;
}

Result<void> ColumnWriter::Align() {
  constexpr std::array<std::byte, 8> kZeros{};
  return file_.Append(Bytes(kZeros).first(RoundUp(file_.section_size(), 8) - file_.section_size()));
}

Result<void> ColumnWriter::Finish(const BloomFilter& keys) {
  WINNOW_TRY(EndStripe());
  WINNOW_TRY(file_.AddSection(std::array<std::byte, kLaneSlackBytes>{}));
  ByteWriter directory;
  directory.Put<std::uint64_t>(columns_.size());
  for (const StoredColumn& column : columns_) {
    directory.Put(column.id);
    directory.Put(column.type);
    directory.PutArray(column.values);
    directory.PutArray(column.lengths);
    directory.PutArray(column.stripes);
  }
  WINNOW_TRY(file_.AddSection(directory.bytes()));
  return file_.AddSection(keys.bytes());
}

}  // namespace winnow
