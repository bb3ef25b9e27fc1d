#include "table/table_view.h"

#include <algorithm>

#include "column/column_reading.h"
#include "table/dimensions.h"

namespace winnow {
namespace {

// Makes the others NULL. Those that it keeps are aligned, as the vectors of an indexed column are.
void KeepDimension(std::size_t dimension, Batch& vectors) {
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (vectors.nulls[i] != 0) continue;
    const std::string_view bytes = vectors.bytes[i];
    if (bytes.size() != dimension * sizeof(float)) {
      vectors.Point(i, Value());
    } else if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(float) != 0) {
      char* aligned = vectors.arena.Allocate(bytes.size());
      std::ranges::copy(bytes, aligned);
      vectors.bytes[i] = {aligned, bytes.size()};
    }
  }
}

// Whether some of its vectors are in dimension columns. `segment` may be null.
bool IsSplit(const Segment* segment, ColumnId column) {
  return segment != nullptr && std::ranges::any_of(segment->vectors, [&](const auto& vectors) {
           return IsDimensionOf(vectors.files.column, column);
         });
}

}  // namespace

PartView::PartView(const Part& part, Sequence at)
    : part_(&part),
      at_(at),
      rows_(part.segment != nullptr ? part.segment->rows : part.tail->RowsAt(at)),
      live_rows_(rows_ - static_cast<std::uint32_t>(part.changes->CountDeleted(at))) {}

void PartView::Hide(const Changes& own, Sequence at) {
  if (own.CountDeleted(at) == 0) return;
  own_ = &own;
  own_at_ = at;
  // A row may be deleted in both.
  std::vector<std::uint64_t> live(DivideUp(rows_, 64));
  SetFirstBits(live, rows_);
  part_->changes->RemoveDeleted(at_, 0, live);
  own.RemoveDeleted(at, 0, live);
  live_rows_ = static_cast<std::uint32_t>(CountBits(live));
}

Words PartView::LiveMask(std::uint32_t block, std::span<std::uint64_t, kBlockWords> room) const {
  const std::uint32_t first = block * kBlockRows;
  const std::uint32_t count = std::min(kBlockRows, rows_ - first);
  const Words mask = room.first(DivideUp(count, 64));
  SetFirstBits(mask, count);
  if (live_rows_ == rows_) return mask;
  part_->changes->RemoveDeleted(at_, first, mask);
  if (own_ != nullptr) own_->RemoveDeleted(own_at_, first, mask);
  return mask;
}

void PartView::KeepLive(std::vector<std::uint32_t>& rows) const {
  if (live_rows_ == rows_) return;
  part_->changes->RemoveDeleted(at_, rows);
  if (own_ != nullptr) own_->RemoveDeleted(own_at_, rows);
}

Result<std::optional<std::uint32_t>> PartView::FindKey(const Value& key, std::uint64_t hash,
                                                       ReadStream& reads) const {
  std::optional<std::uint32_t> row;
  if (segment() == nullptr) {
    row = part_->tail->FindKey(key, hash, rows_);
  } else {
    WINNOW_ASSIGN(row, segment()->columns->FindKey(key, hash, reads));
  }
  if (row && (part_->changes->IsDeleted(at_, *row) ||
              (own_ != nullptr && own_->IsDeleted(own_at_, *row)))) {
    return std::nullopt;
  }
  return row;
}

Result<void> PartView::Read(const Column& column, std::span<const std::uint32_t> rows, Batch& into,
                            ReadStream& reads) const {
  into.Reset(column.type, rows.size());
  if (segment() == nullptr) {
    part_->tail->Read(column, rows, into, reads.counts.bytes);
  } else {
    WINNOW_TRY(segment()->Read(column, rows, into, reads));
  }
  ApplyPatches(WholeIdOf(column.id), rows, into);
  if (IsDimensionId(column.id) && column.index) KeepDimension(column.index->dimension, into);
  return {};
}

Result<void> PartView::RemoveNulls(const Column& column, std::uint32_t block, Words mask,
                                   ReadStream& reads) const {
  const auto keep = [&](const auto& has_value) {
    for (std::uint32_t bit = 0; bit < 64 * mask.size(); ++bit) {
      if (TestBit(mask, bit) && !has_value(block * kBlockRows + bit)) {
        mask[bit / 64] &= ~(std::uint64_t{1} << bit % 64);
      }
    }
  };
  std::array<std::uint64_t, kBlockWords> coded{};
  if (IsSplit(segment(), column.id)) {
    for (const SegmentVectors& vectors : segment()->vectors) {
      if (!IsDimensionOf(vectors.files.column, column.id)) continue;
      ForEachBit(mask, [&](std::uint32_t bit) {
        if (vectors.raw->Has(block * kBlockRows + bit)) SetBit(coded, bit);
      });
    }
  }
  const auto place = segment() == nullptr ? part_->tail->schema().Find(column.id) : std::nullopt;
  if (place) {
    keep([&](std::uint32_t row) { return part_->tail->HasValue(*place, row); });
  } else if (const SegmentVectors* vectors =
                 segment() ? segment()->FindVectors(column.id) : nullptr) {
    keep([&](std::uint32_t row) { return vectors->raw->Has(row); });
  } else if (const StoredColumn* stored =
                 segment() ? segment()->columns->Find(column.id) : nullptr) {
    Lease data(segment()->columns->data(), reads);
    WINNOW_ASSIGN(const ConstWords nulls, FetchNulls(data, stored->values[block]));
    for (std::size_t i = 0; i < std::min(mask.size(), nulls.size()); ++i) mask[i] &= ~nulls[i];
  } else if (column.fill.is_null()) {
    std::ranges::fill(mask, 0);
  }
  for (std::size_t i = 0; i < mask.size(); ++i) mask[i] |= coded[i];
  return {};
}

Result<std::uint64_t> PartView::CountValues(const Column& column, ReadStream& reads) const {
  std::uint64_t count = 0;
  std::vector<std::uint32_t> patched;
  Batch values;
  for (std::uint32_t block = 0; block < blocks(); ++block) {
    std::array<std::uint64_t, kBlockWords> room{};
    const Words mask = LiveMask(block, room);
    WINNOW_TRY(RemoveNulls(column, block, mask, reads));
    count += CountBits(mask);
    patched.clear();
    ListPatched(column.id, block * kBlockRows, std::min((block + 1) * kBlockRows, rows_), patched);
    KeepLive(patched);
    WINNOW_TRY(Read(column, patched, values, reads));
    for (std::size_t i = 0; i < patched.size(); ++i) {
      count += (values.nulls[i] == 0 ? 1 : 0) - (TestBit(mask, patched[i] % kBlockRows) ? 1 : 0);
    }
  }
  return count;
}

std::optional<StripeReader> PartView::FindStripe(ColumnId column, std::uint32_t block,
                                                 ReadStream& reads) const {
  const StoredColumn* stored = segment() == nullptr ? nullptr : segment()->columns->Find(column);
  if (stored == nullptr || IsSplit(segment(), column)) return std::nullopt;
  return segment()->columns->ReadStripe(*stored, block, reads);
}

void PartView::ListPatched(ColumnId column, std::uint32_t begin, std::uint32_t end,
                           std::vector<std::uint32_t>& rows) const {
  part_->changes->ListPatched(column, begin, end, rows);
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

std::uint64_t TableView::live_rows() const {
  std::uint64_t rows = 0;
  for (const PartView& part : parts) rows += part.live_rows();
  return rows;
}

Result<std::optional<RowAddress>> TableView::FindKey(const Value& key) const {
  ReadStream reads(reading());
  return FindKey(key, [&](std::uint32_t /*part*/) -> ReadStream& { return reads; });
}

Result<std::optional<RowAddress>> TableView::FindKey(const Value& key,
                                                     const PartStreams& reads) const {
  const std::uint64_t hash = Hash(key);
  for (auto part = static_cast<std::uint32_t>(parts.size()); part-- > 0;) {
    WINNOW_ASSIGN(const std::optional<std::uint32_t> row,
                  parts[part].FindKey(key, hash, reads(part)));
    if (row) return RowAddress{part, *row};
  }
  return std::nullopt;
}

Result<Row> TableView::ReadRow(RowAddress address) const {
  Row row;
  Batch value;
  ReadStream reads(reading());
  for (const Column& column : schema().columns) {
    WINNOW_TRY(parts[address.part].Read(column, {&address.row, 1}, value, reads));
    row.push_back(value.Get(0));
  }
  return row;
}

Result<void> ColumnGatherer::Read(const TableView& table, const Column& column,
                                  std::span<const RowAddress> rows, Batch& into,
                                  const PartStreams& reads) {
  into.Reset(column.type, rows.size());
  done_.assign(table.parts.size(), false);
  for (std::size_t first = 0, left = rows.size(); left != 0; ++first) {
    const std::uint32_t part = rows[first].part;
    if (done_[part]) continue;
    done_[part] = true;
    rows_.clear();
    places_.clear();
    for (std::size_t i = first; i < rows.size(); ++i) {
      if (rows[i].part != part) continue;
      rows_.push_back(rows[i].row);
      places_.push_back(static_cast<std::uint32_t>(i));
    }
    left -= rows_.size();
    if (rows_.size() == rows.size())
      return table.parts[part].Read(column, rows_, into, reads(part));

    WINNOW_TRY(table.parts[part].Read(column, rows_, values_, reads(part)));
    const auto scatter = [&](const auto& from, auto& to) {
      for (std::size_t i = 0; i < places_.size(); ++i) to[places_[i]] = from[i];
    };
    scatter(values_.nulls, into.nulls);
    if (HoldingOf(column.type) == Holding::kInteger) scatter(values_.integers, into.integers);
    if (HoldingOf(column.type) == Holding::kReal) scatter(values_.reals, into.reals);
    if (HoldingOf(column.type) == Holding::kBytes) scatter(values_.bytes, into.bytes);
    into.arena.Adopt(values_.arena);
  }
  return {};
}

}  // namespace winnow
