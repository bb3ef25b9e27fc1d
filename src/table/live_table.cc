#include "table/live_table.h"

#include <algorithm>

#include "table/dimensions.h"
#include "table/tail_text.h"

namespace winnow {
namespace {

// Every search scans the tail, and at this many codes that takes half as long as a walk.
constexpr double kSearchedTailRowsMax = 4096;
// A table's first tail is scanned raw, and is closed once a codebook can be learned from it.
constexpr double kFirstTailRowsMax = 2048;

bool HasExpiries(const Part& part, ColumnId id) {
  if (part.changes->base()->patches.contains(id)) return true;
  const StoredColumn& column = *part.segment->columns->Find(id);
  ReadStream reads{ReadOptions()};
  Batch times;
  for (std::uint32_t block = 0; block < column.values.size(); ++block) {
    const StripeReader stripe = part.segment->columns->ReadStripe(column, block, reads);
    if (!stripe.is_coded()) {
      if (column.values[block].least != kNever) return true;
    } else if (block % kStripeBlocks == 0) {
      if (!stripe.ReadEntries(times) || times.integers[0] != kNever) return true;
    }
  }
  return false;
}

}  // namespace

void TableActivity::NoteKey(std::int64_t key) {
  const std::int64_t next = key == std::numeric_limits<std::int64_t>::max() ? key : key + 1;
  for (std::int64_t seen = next_serial; seen < next;) {
    if (next_serial.compare_exchange_weak(seen, next)) return;
  }
}

std::size_t TailLimits::BytesFor(const Schema& schema) const {
  return std::clamp<std::size_t>(schema.tail_bytes_max.value_or(bytes_max), 1,
                                 std::max<std::size_t>(memory_max(), 1));
}

Part& LiveTable::AddSegment(Segment segment, std::shared_ptr<Changes> changes) {
  Part& part = *parts.emplace(std::partition_point(
      parts.begin(), parts.end(), [](const Part& other) { return other.segment != nullptr; }));
  part.segment = std::make_shared<const Segment>(std::move(segment));
  part.changes = std::move(changes);
  ++edition;
  if (const std::optional<std::size_t> expiry = definition->schema.expiry) {
    if (HasExpiries(part, definition->schema.columns[*expiry].id)) activity->has_expiries = true;
  }
  return part;
}

Result<SegmentRow> LiveTable::FindInSegments(const Value& key, std::uint64_t hash,
                                             Sequence at) const {
  ReadStream reads(definition->schema.reading());
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    if (part->tail != nullptr) continue;
    WINNOW_ASSIGN(const auto row, part->segment->columns->FindKey(key, hash, reads));
    if (row && !part->changes->IsDeleted(at, *row))
      return SegmentRow{part->segment->number(), *row};
  }
  return SegmentRow{};
}

Result<std::optional<RowAddress>> LiveTable::Find(const Value& key, std::uint64_t hash, Sequence at,
                                                  std::optional<SegmentRow> known) const {
  for (auto number = static_cast<std::uint32_t>(parts.size()); number-- > 0;) {
    const Part& part = parts[number];
    std::optional<std::uint32_t> row;
    if (part.tail != nullptr) {
      row = part.tail->FindKey(key, hash, part.tail->RowsAt(at));
    } else {
      if (!known) {
        WINNOW_ASSIGN(known, FindInSegments(key, hash, at));
      }
      if (known->segment == part.segment->number()) row = known->row;
    }
    if (row && !part.changes->IsDeleted(at, *row)) return RowAddress{number, *row};
  }
  return std::nullopt;
}

std::vector<SharedCodebook> LiveTable::Codebooks(ColumnId column) const {
  const std::optional<std::size_t> place = definition->schema.Find(column);
  if (!place) return {};
  const Metric metric = definition->schema.columns[*place].index->metric;
  const SegmentVectors* largest = nullptr;
  const SegmentVectors* newest = nullptr;
  for (const Part& part : parts) {
    const SegmentVectors* vectors = part.segment ? part.segment->FindVectors(column) : nullptr;
    // One that was too small to learn from says nothing.
    if (vectors == nullptr || vectors->codebook->origin().rows == 0) continue;
    if (vectors->codebook->metric() != metric) continue;
    if (largest == nullptr || vectors->files.nodes > largest->files.nodes) largest = vectors;
    if (newest == nullptr || vectors->files.codes.number > newest->files.codes.number) {
      newest = vectors;
    }
  }
  if (largest == nullptr) return {};
  if (largest->codebook == newest->codebook) return {largest->codebook};
  return {largest->codebook, newest->codebook};
}

void LiveTable::RefreshTailCodes(const MemoryBudget& memory) {
  if (!tail_open) return;
  Part& part = parts.back();
  const std::vector<Column>& columns = part.tail->schema().columns;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (!columns[place].index) continue;
    const ColumnId id = columns[place].id;
    const std::vector<SharedCodebook> known = Codebooks(id);
    if (known.empty() || known.back()->holds_floats()) continue;
    const TailCodes* codes = part.FindTailCodes(id);
    if (codes != nullptr && codes->codebook() == known.back()) continue;
    std::erase_if(part.tail_codes, [&](const auto& old) { return old->column() == id; });
    part.tail_codes.push_back(std::make_shared<TailCodes>(part.tail, place, known.back(), memory));
  }
}

void LiveTable::EncodeTail() const {
  if (!has_tail_to_encode()) return;
  CpuMeter meter;
  const auto charge = [&](ColumnId column) { activity->cpu.Charge(column, meter); };
  for (const Part& part : parts) {
    for (const std::shared_ptr<const TailCodes>& codes : part.tail_codes) {
      codes->CatchUp();
      charge(codes->column());
    }
    if (part.tail_text != nullptr) part.tail_text->CatchUp(charge);
  }
}

bool LiveTable::has_tail_to_encode() const {
  return std::ranges::any_of(parts, [](const Part& part) {
    return (part.tail_text != nullptr && part.tail_text->is_behind()) ||
           std::ranges::any_of(part.tail_codes, &TailCodes::is_behind);
  });
}

std::size_t LiveTable::unflushed_bytes() const {
  std::size_t bytes = 0;
  for (const Part& part : parts) {
    bytes += part.changes->added_bytes() + (part.tail != nullptr ? part.tail->bytes() : 0);
  }
  return bytes;
}

std::size_t LiveTable::unflushed_memory() const {
  std::size_t bytes = unflushed_bytes();
  for (const Part& part : parts) bytes += part.derived_bytes();
  return bytes;
}

double LiveTable::Fullness(const Part& part, const TailLimits& limits) const {
  const Tail& tail = *part.tail;
  double rows_max = Tail::kRowsMax;
  if (HasVectors(tail.schema())) {
    rows_max = parts.front().tail == part.tail ? kFirstTailRowsMax : kSearchedTailRowsMax;
  }
  const auto share = [](std::size_t bytes, std::size_t most) {
    return static_cast<double>(bytes) / static_cast<double>(most);
  };
  return std::max({tail.rows() / rows_max, share(tail.bytes(), limits.BytesFor(tail.schema())),
                   share(tail.bytes() + part.derived_bytes(), limits.memory_max())});
}

bool LiveTable::has_closed_tail() const {
  const std::size_t open = tail_open ? 1 : 0;
  return parts.size() > open && parts[parts.size() - open - 1].tail != nullptr;
}

bool LiveTable::HasFullOpenTail(const TailLimits& limits) const {
  return tail_open && Fullness(parts.back(), limits) >= 1;
}

TableView ViewOf(const SharedTable& table, Sequence at, std::optional<std::int64_t> now) {
  TableView view{.definition = table->definition, .parts = {}, .pins = {table}};
  if (table->activity->has_expiries) view.expired_by = now;
  view.searches = &table->activity->searches;
  view.parts.reserve(table->parts.size());
  for (const Part& part : table->parts) view.parts.emplace_back(part, at);
  return view;
}

}  // namespace winnow
