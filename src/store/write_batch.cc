#include "store/write_batch.h"

#include <algorithm>

namespace winnow {

using Kind = Operation::Kind;

void Operation::Write(ByteWriter& out) const {
  const auto put = [&](std::size_t column, const Value& value) {
    out.Put(table->schema.columns[column].id);
    value.Write(out);
  };
  out.Put(kind);
  out.Put(table->id);
  switch (kind) {
    case Kind::kPut:
      out.Put(static_cast<std::uint32_t>(row.size()));
      for (std::size_t column = 0; column < row.size(); ++column) put(column, row[column]);
      return;
    case Kind::kPatch:
      key.Write(out);
      out.Put(static_cast<std::uint32_t>(assignments.size()));
      for (const auto& [column, value] : assignments) put(column, value);
      return;
    case Kind::kDelete:
      return key.Write(out);
    case Kind::kAttach:
      out.Put<std::uint64_t>(segments.size());
      for (const Segment& segment : segments) segment.files().Write(out);
      return key.Write(out);
    case Kind::kCreate:
    case Kind::kAlter:
      return table->Write(out);
    case Kind::kDrop:
      return;
  }
}

StoredOperation StoredOperation::Read(ByteReader& in) {
  StoredOperation stored;
  stored.kind = in.Get<Kind>();
  stored.table = in.Get<TableId>();
  if (stored.kind > Kind::kDrop) in.Reject();
  if (stored.kind == Kind::kCreate || stored.kind == Kind::kAlter) {
    stored.definition = TableDefinition::Read(in);
  }
  if (stored.kind == Kind::kAttach) {
    for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
      stored.segments.push_back(SegmentFiles::Read(in));
    }
  }
  if (stored.kind > Kind::kPut && stored.kind <= Kind::kAttach) stored.key = Value::Read(in);
  if (stored.kind <= Kind::kPatch) {
    for (auto left = in.Get<std::uint32_t>(); left > 0 && in.ok(); --left) {
      const auto column = in.Get<ColumnId>();
      stored.values.emplace_back(column, Value::Read(in));
    }
  }
  return stored;
}

Result<Operation> StoredOperation::Resolve(const Table& current, const Shelf& shelf) && {
  Operation operation;
  operation.kind = kind;
  operation.table = current;
  operation.key = std::move(key);
  if (kind == Kind::kPut) {
    for (const Column& column : current->schema.columns) operation.row.push_back(column.fill);
  }
  for (auto& [id, value] : values) {
    const std::optional<std::size_t> column = current->schema.Find(id);
    if (!column) continue;
    if (kind == Kind::kPut) {
      operation.row[*column] = std::move(value);
    } else {
      operation.assignments.push_back({*column, std::move(value)});
    }
  }
  for (const SegmentFiles& files : segments) {
    WINNOW_ASSIGN(operation.segments.emplace_back(), Segment::Open(shelf, files));
  }
  return operation;
}

Result<std::vector<SegmentRow>> FindRows(std::span<const Operation> operations,
                                         const Snapshot& before) {
  std::vector<SegmentRow> found(operations.size());
  SharedTable table;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const Operation& operation = operations[i];
    if (operation.kind > Kind::kDelete) continue;
    if (table == nullptr || table->definition->id != operation.table->id) {
      table = before.catalog->Find(operation.table->id);
    }
    if (table == nullptr) continue;
    const Value& key = operation.row_key();
    WINNOW_ASSIGN(found[i], table->FindInSegments(key, Hash(key), before.at));
  }
  return found;
}

Catalog& BatchApplier::Edit() {
  if (edited_ == nullptr) catalog_ = edited_ = std::make_shared<Catalog>(*catalog_);
  return *edited_;
}

Result<void> BatchApplier::Apply(const Operation& operation, std::optional<SegmentRow> known) {
  const SharedTable table = catalog_->Find(operation.table->id);
  if (operation.kind <= Kind::kDelete) return ApplyToRow(operation, table, known);
  if (operation.kind == Kind::kDrop) {
    Edit().Remove(operation.table->id);
    return {};
  }
  auto next = table ? std::make_shared<LiveTable>(*table) : std::make_shared<LiveTable>();
  if (operation.kind == Kind::kAttach) {
    for (const Segment& segment : operation.segments) {
      next->AddSegment(segment, std::make_shared<Changes>(limits_.memory));
    }
    next->activity->NoteKey(operation.key.integer());
    next->activity->last_write = sequence_;
  } else {
    if (table == nullptr) next->activity->created = sequence_;
    next->definition = operation.table;
    next->tail_open = false;
  }
  Edit().Set(std::move(next));
  return {};
}

Result<void> BatchApplier::ApplyToRow(const Operation& operation, const SharedTable& table,
                                      std::optional<SegmentRow> known) {
  TableWriter writer(table, limits_, sequence_, known);
  if (operation.kind == Kind::kPut) WINNOW_TRY(writer.Put(operation.row));
  if (operation.kind == Kind::kPatch)
    WINNOW_TRY(writer.Patch(operation.key, operation.assignments));
  if (operation.kind == Kind::kDelete) WINNOW_TRY(writer.Delete(operation.key));
  if (writer.table() != table) Edit().Set(writer.table());
  return {};
}

}  // namespace winnow
