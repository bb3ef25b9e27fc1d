#include "store/overlay.h"

#include <algorithm>
#include "table/table_writer.h"

namespace winnow {
namespace {

using Kind = Operation::Kind;

bool IsWanted(const std::vector<bool>& wanted, std::size_t place) {
  return wanted.empty() || wanted[place];
}

// read(column, batch) fills in one row.
template <class Read>
Result<Row> ReadWanted(const Schema& schema, const std::vector<bool>& wanted, const Read& read) {
  Row row(schema.columns.size());
  Batch batch;
  for (std::size_t place = 0; place < row.size(); ++place) {
    if (!IsWanted(wanted, place)) continue;
    WINNOW_TRY(read(schema.columns[place], batch));
    row[place] = batch.Get(0);
  }
  return row;
}

// With the columns of `table`.
Result<std::optional<Row>> ReadCommittedRow(const Table& table, const Value& key,
                                            const std::vector<bool>& wanted,
                                            const Snapshot& newest) {
  const SharedTable live = newest.catalog->Find(table->id);
  if (live == nullptr) return std::nullopt;
  WINNOW_ASSIGN(const std::optional<RowAddress> address, live->Find(key, Hash(key), newest.at));
  if (!address) return std::nullopt;
  const PartView part(live->parts[address->part], newest.at);
  ReadStream reads(table->schema.reading());
  return ReadWanted(table->schema, wanted,
                    [&, row = address->row](const Column& column, Batch& into) {
                      return part.Read(column, {&row, 1}, into, reads);
                    });
}

// With the columns of `schema`, which may be later than the put's.
Row RowOfPut(const Operation& put, const Schema& schema, const std::vector<bool>& wanted) {
  Row row(schema.columns.size());
  for (std::size_t place = 0; place < row.size(); ++place) {
    if (!IsWanted(wanted, place)) continue;
    const std::optional<std::size_t> then = put.table->schema.Find(schema.columns[place].id);
    row[place] = then ? put.row[*then] : schema.columns[place].fill;
  }
  return row;
}

void ApplyPatch(const Operation& patch, const Schema& schema, const std::vector<bool>& wanted,
                Row& row) {
  for (const auto& [column, value] : patch.assignments) {
    const std::optional<std::size_t> place = schema.Find(patch.table->schema.columns[column].id);
    if (place && IsWanted(wanted, *place)) row[*place] = value;
  }
}

}  // namespace

// With its entry by key, and its copies in the log's record and then in the table.
std::size_t MemoryOf(const Operation& operation) {
  constexpr std::size_t kIndexBytes = 128;
  std::size_t bytes = sizeof operation + kIndexBytes + 3 * operation.key.bytes().size();
  for (const Value& value : operation.row) bytes += sizeof value + 3 * value.bytes().size();
  for (const Assignment& set : operation.assignments) {
    bytes += sizeof set + 3 * set.value.bytes().size();
  }
  return bytes;
}

Result<bool> ApplyPrivately(const Operation& operation, SharedTable& rows, const TailLimits& limits,
                            Sequence sequence) {
  if (rows == nullptr || rows->definition != operation.table || operation.kind == Kind::kAttach) {
    auto next = std::make_shared<LiveTable>(rows ? *rows : LiveTable());
    next->definition = operation.table;
    next->tail_open = false;
    for (const Segment& segment : operation.segments) {
      next->AddSegment(segment, std::make_shared<Changes>(limits.memory));
    }
    rows = std::move(next);
  }
  TableWriter writer(rows, limits, sequence);
  if (operation.kind == Kind::kPatch) return writer.Patch(operation.key, operation.assignments);
  if (operation.kind == Kind::kDelete) return writer.Delete(operation.key);
  if (operation.kind == Kind::kPut) WINNOW_TRY(writer.Put(operation.row));
  rows = writer.table();
  return true;
}

Result<void> Overlay::Add(Operation operation) {
  WINNOW_TRY(memory_.Resize(memory_.bytes() + MemoryOf(operation), "the transaction"));
  operations_.push_back(std::move(operation));
  NotePlace(operations_.size() - 1);
  return {};
}

void Overlay::NotePlace(std::size_t place) {
  if (operations_[place].changes_catalog()) catalog_changes_.push_back(place);
  if (operations_[place].kind == Kind::kAttach) attaches_.push_back(place);
}

// Drops whatever knows the places of the operations from `first` on.
void Overlay::ForgetPlaces(std::size_t first) {
  if (first == 0) {
    by_key_.clear();
    indexed_ = 0;
  }
  while (indexed_ > first) {
    const Operation& operation = operations_[--indexed_];
    if (operation.kind > Kind::kDelete) continue;
    const auto entry = by_key_.find({operation.table->id, operation.row_key()});
    entry->second.pop_back();
    if (entry->second.empty()) by_key_.erase(entry);
  }
  for (std::vector<std::size_t>* places : {&catalog_changes_, &attaches_}) {
    while (!places->empty() && places->back() >= first) places->pop_back();
  }
  std::erase_if(shadows_, [&](const auto& entry) { return entry.second.applied > first; });
}

void Overlay::Truncate(std::size_t count) {
  ForgetPlaces(count);
  std::size_t freed = 0;
  for (; operations_.size() > count; operations_.pop_back()) freed += MemoryOf(operations_.back());
  memory_.Set(memory_.bytes() - freed);
}

void Overlay::Absorb(std::size_t first, const std::vector<bool>& absorbed,
                     std::optional<Operation> attach) {
  // Nothing that may fail is left for when the operations have begun to move.
  attaches_.reserve(attaches_.size() + 1);
  operations_.reserve(operations_.size() + 1);
  ForgetPlaces(first);
  std::size_t bytes = memory_.bytes();
  std::size_t kept = first;
  for (std::size_t place = first; place < operations_.size(); ++place) {
    Operation& operation = operations_[place];
    if (absorbed[place - first]) {
      bytes -= MemoryOf(operation);
      if (operation.kind != Kind::kPut || !operation.replaces) continue;
      operation.kind = Kind::kDelete;
      operation.key = std::move(operation.row[operation.table->schema.key]);
      operation.row = Row();
      bytes += MemoryOf(operation);
    }
    if (kept != place) operations_[kept] = std::move(operation);
    ++kept;
  }
  operations_.resize(kept);
  if (attach) bytes += MemoryOf(operations_.emplace_back(std::move(*attach)));
  for (std::size_t place = first; place < operations_.size(); ++place) NotePlace(place);
  memory_.Set(bytes);
}

std::span<const std::size_t> Overlay::WritesOf(TableId table, const Value& key) {
  for (; indexed_ < operations_.size(); ++indexed_) {
    const Operation& operation = operations_[indexed_];
    if (operation.kind > Kind::kDelete) continue;
    by_key_[{operation.table->id, operation.row_key()}].push_back(indexed_);
  }
  if (by_key_.empty()) return {};
  const auto found = by_key_.find({table, key});
  if (found == by_key_.end()) return {};
  return found->second;
}

Result<std::optional<Overlay::AttachedRow>> Overlay::FindAttached(const Table& table,
                                                                  const Value& key,
                                                                  std::size_t first) const {
  if (attaches_.empty()) return std::nullopt;
  const std::uint64_t hash = Hash(key);
  ReadStream reads(table->schema.reading());
  for (auto place = attaches_.rbegin(); place != attaches_.rend() && *place >= first; ++place) {
    if (operations_[*place].table->id != table->id) continue;
    for (const Segment& segment : operations_[*place].segments) {
      WINNOW_ASSIGN(const auto row, segment.columns->FindKey(key, hash, reads));
      if (row) return AttachedRow{&segment, *row};
    }
  }
  return std::nullopt;
}

Result<std::optional<bool>> Overlay::HasKey(const Table& table, const Value& key) {
  const std::span<const std::size_t> writes = WritesOf(table->id, key);
  if (!writes.empty() && operations_[writes.back()].kind != Kind::kDelete) {
    return std::optional(true);
  }
  WINNOW_ASSIGN(const auto attached, FindAttached(table, key, writes.empty() ? 0 : writes.back()));
  if (!attached && writes.empty()) return std::optional<bool>();
  return std::optional(attached.has_value());
}

std::optional<Table> Overlay::FindTable(std::string_view name) const {
  // The last word on each table decides, so an earlier name of one is passed over.
  std::vector<TableId> decided;
  for (std::size_t i = catalog_changes_.size(); i-- > 0;) {
    const Operation& change = operations_[catalog_changes_[i]];
    if (std::find(decided.begin(), decided.end(), change.table->id) != decided.end()) continue;
    decided.push_back(change.table->id);
    if (change.kind != Kind::kDrop && change.table->name == name) return change.table;
  }
  for (const std::size_t place : catalog_changes_) {
    if (operations_[place].key.bytes() == name) return nullptr;
  }
  return std::nullopt;
}

std::vector<Table> Overlay::Adjust(std::vector<Table> tables) const {
  for (const std::size_t place : catalog_changes_) {
    const Operation& change = operations_[place];
    std::erase_if(tables, [&](const Table& table) {
      return table->id == change.table->id || table->name == change.table->name;
    });
    if (change.kind != Kind::kDrop) tables.push_back(change.table);
  }
  std::sort(tables.begin(), tables.end(),
            [](const Table& a, const Table& b) { return a->name < b->name; });
  return tables;
}

Result<TableView> Overlay::View(const Table& table, const Snapshot& base, const Snapshot& newest) {
  const SharedTable committed = base.catalog->Find(table->id);
  TableView view = committed != nullptr ? ViewOf(committed, base.at) : TableView();
  view.definition = table;
  if (operations_.empty()) return view;

  // It is taken out meanwhile, so that a failure leaves no half-made one.
  Shadow shadow = std::exchange(shadows_[table->id], {});
  WINNOW_TRY(CatchUp(table->id, shadow, newest));
  if (shadow.rows != nullptr) {
    WINNOW_TRY(Hide(shadow, view));
    for (const Part& part : shadow.rows->parts) view.parts.emplace_back(part, shadow.applied);
    view.pins.push_back(shadow.rows);
  }
  shadows_[table->id] = std::move(shadow);
  return view;
}

Result<std::optional<Row>> Overlay::ReadRow(const Table& table, const Value& key,
                                            const std::vector<bool>& wanted,
                                            const Snapshot& newest) {
  const Schema& schema = table->schema;
  const std::span<const std::size_t> writes = WritesOf(table->id, key);
  std::size_t unpatched = writes.size();
  while (unpatched > 0 && operations_[writes[unpatched - 1]].kind == Kind::kPatch) --unpatched;
  const std::size_t base = unpatched == 0 ? 0 : writes[unpatched - 1];

  std::optional<Row> row;
  WINNOW_ASSIGN(const std::optional<AttachedRow> attached, FindAttached(table, key, base));
  if (attached) {
    ReadStream reads(schema.reading());
    const auto read = [&, at = *attached](const Column& column, Batch& into) {
      into.Reset(column.type, 1);
      return at.segment->Read(column, {&at.row, 1}, into, reads);
    };
    WINNOW_ASSIGN(row, ReadWanted(schema, wanted, read));
  } else if (unpatched == 0) {
    WINNOW_ASSIGN(row, ReadCommittedRow(table, key, wanted, newest));
  } else if (operations_[base].kind == Kind::kPut) {
    row = RowOfPut(operations_[base], schema, wanted);
  }
  if (!row) return row;
  for (const std::size_t patch : writes.subspan(unpatched)) {
    ApplyPatch(operations_[patch], schema, wanted, *row);
  }
  return row;
}

Result<void> Overlay::CatchUp(TableId id, Shadow& shadow, const Snapshot& newest) {
  while (shadow.applied < operations_.size()) {
    const Operation& operation = operations_[shadow.applied++];
    if (operation.table->id != id || operation.changes_catalog()) continue;
    WINNOW_ASSIGN(const bool applied,
                  ApplyPrivately(operation, shadow.rows, limits_, shadow.applied));
    if (operation.kind != Kind::kAttach) shadow.keyed.push_back(shadow.applied - 1);
    if (applied || operation.kind != Kind::kPatch) continue;

    // A patch of a row that the shadow does not have yet needs all of that row.
    WINNOW_ASSIGN(std::optional<Row> row,
                  ReadCommittedRow(operation.table, operation.key, {}, newest));
    if (!row) continue;
    ApplyPatch(operation, operation.table->schema, {}, *row);
    TableWriter writer(shadow.rows, limits_, shadow.applied);
    WINNOW_TRY(writer.Put(*row));
    shadow.rows = writer.table();
  }
  return {};
}

// The view may be older than the newest rows, so every version of a key is hidden. No other
// transaction can add one while the key is locked.
Result<void> Overlay::Hide(Shadow& shadow, TableView& view) {
  std::map<const void*, Shadow::Hidden> kept;
  ReadStream reads(view.reading());
  for (PartView& part_view : view.parts) {
    const Part& part = part_view.part();
    Shadow::Hidden& hidden = kept[part.identity()] = std::move(shadow.hidden[part.identity()]);
    if (hidden.rows == nullptr) hidden = {part, std::make_shared<Changes>(limits_.memory), 0};
    for (; hidden.keys < shadow.keyed.size(); ++hidden.keys) {
      const Value& key = operations_[shadow.keyed[hidden.keys]].row_key();
      const std::uint64_t hash = Hash(key);
      std::optional<std::uint32_t> row = Tail::kRowsMax;
      do {
        if (part.tail != nullptr) {
          row = part.tail->FindKey(key, hash, *row);
        } else {
          WINNOW_ASSIGN(row, part.segment->columns->FindKey(key, hash, reads));
        }
        if (!row || hidden.rows->IsDeleted(shadow.applied, *row)) break;
        hidden.rows->Add({shadow.applied, *row, Change::kDelete, {}});
      } while (part.tail != nullptr);
    }
    part_view.Hide(*hidden.rows, shadow.applied);
    view.pins.push_back(hidden.rows);
  }
  shadow.hidden = std::move(kept);
  return {};
}

}  // namespace winnow
