#include "store/overlay.h"

#include <algorithm>

namespace winnow {
namespace {

using Kind = Operation::Kind;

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

// With the columns of `table`. There must be such a row.
Result<Row> ReadRowOf(TableView view, const Table& table, const Value& key) {
  view.definition = table;
  WINNOW_ASSIGN(const std::optional<RowAddress> address, view.FindKey(key));
  return view.ReadRow(*address);
}

// A patch of a row that the shadow does not have yet needs all of that row.
Result<void> PatchShadow(const Operation& patch, const Snapshot& newest, TableWriter& writer) {
  WINNOW_ASSIGN(const bool found, writer.Patch(patch.key, patch.assignments));
  if (found) return {};
  WINNOW_ASSIGN(Row row, ReadRowOf(ViewOf(newest.catalog->Find(patch.table->id), newest.at),
                                   patch.table, patch.key));
  for (const auto& [column, value] : patch.assignments) row[column] = value;
  return writer.Put(row);
}

}  // namespace

Result<void> Overlay::Add(Operation operation) {
  WINNOW_TRY(memory_.Resize(memory_.bytes() + MemoryOf(operation), "the transaction"));
  operations_.push_back(std::move(operation));
  if (operations_.back().changes_catalog()) catalog_changes_.push_back(operations_.size() - 1);
  return {};
}

void Overlay::Truncate(std::size_t count) {
  if (count == 0) {
    by_key_.clear();
    indexed_ = 0;
  }
  std::size_t freed = 0;
  for (; operations_.size() > count; operations_.pop_back()) {
    const Operation& last = operations_.back();
    freed += MemoryOf(last);
    if (last.changes_catalog()) catalog_changes_.pop_back();
    if (operations_.size() <= indexed_ && last.kind <= Kind::kDelete) {
      by_key_[{last.table->id, last.row_key()}].pop_back();
    }
  }
  indexed_ = std::min(indexed_, count);
  memory_.Set(memory_.bytes() - freed);
  std::erase_if(shadows_, [&](const auto& entry) { return entry.second.applied > count; });
}

std::optional<bool> Overlay::HasKey(TableId table, const Value& key) {
  for (; indexed_ < operations_.size(); ++indexed_) {
    const Operation& operation = operations_[indexed_];
    if (operation.kind > Kind::kDelete) continue;
    by_key_[{operation.table->id, operation.row_key()}].push_back(indexed_);
  }
  if (by_key_.empty()) return std::nullopt;
  const auto found = by_key_.find({table, key});
  if (found == by_key_.end() || found->second.empty()) return std::nullopt;
  return operations_[found->second.back()].kind != Kind::kDelete;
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

Result<Row> Overlay::ReadRow(const Table& table, const Value& key, const Snapshot& newest) {
  if (!HasKey(table->id, key)) {
    return ReadRowOf(ViewOf(newest.catalog->Find(table->id), newest.at), table, key);
  }
  WINNOW_ASSIGN(TableView view, View(table, newest, newest));
  return ReadRowOf(std::move(view), table, key);
}

Result<void> Overlay::CatchUp(TableId id, Shadow& shadow, const Snapshot& newest) {
  while (shadow.applied < operations_.size()) {
    const Operation& operation = operations_[shadow.applied++];
    if (operation.table->id != id || operation.kind > Kind::kDelete) continue;
    if (shadow.rows == nullptr || shadow.rows->definition != operation.table) {
      auto next = std::make_shared<LiveTable>(shadow.rows ? *shadow.rows : LiveTable());
      next->definition = operation.table;
      next->tail_open = false;
      shadow.rows = std::move(next);
    }
    TableWriter writer(shadow.rows, limits_, shadow.applied);
    if (operation.kind == Kind::kPut) WINNOW_TRY(writer.Put(operation.row));
    if (operation.kind == Kind::kPatch) WINNOW_TRY(PatchShadow(operation, newest, writer));
    if (operation.kind == Kind::kDelete) WINNOW_TRY(writer.Delete(operation.key));
    shadow.rows = writer.table();
    shadow.keyed.push_back(shadow.applied - 1);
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
