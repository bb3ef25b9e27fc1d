#include "sql/postgres/define/edit.h"

#include <algorithm>
#include <map>

#include "sql/postgres/define/row_passes.h"
#include "sql/postgres/tables/stored_definition.h"

namespace winnow::pg::define {
namespace {

Column HiddenKey(const Draft& draft) {
  if (draft.before != nullptr && !draft.before->key) {
    return draft.before->table->schema.key_column();
  }
  Column key;
  key.is_inner = true;
  return key;
}

// The engine's schema: the visible columns, the key if that is hidden, and then the other hidden
// ones. The draft's places are of that afterwards.
Schema LayOut(Draft& draft) {
  Definition& table = draft.table;
  Schema schema;
  if (draft.before != nullptr) schema.last_column_id = draft.before->table->schema.last_column_id;
  std::map<std::size_t, std::size_t> moved;
  const auto keep = [&](std::size_t& place, std::string name) {
    Column& column = schema.columns.emplace_back(draft.stored[place]);
    column.name = std::move(name);
    column.nullable = true;
    place = moved[place] = schema.columns.size() - 1;
  };
  for (ColumnDefinition& column : table.columns) keep(column.place, EscapeName(column.name));
  schema.key = table.key.value_or(schema.columns.size());
  if (!table.key) {
    schema.columns.push_back(HiddenKey(draft));
    schema.columns.back().name = ".key";
    schema.key_source = KeySource::kSerial;
  }
  schema.columns[schema.key].nullable = false;
  for (HiddenColumn& hidden : table.hidden) {
    keep(hidden.place, fmt::format(".{}", schema.columns.size()));
  }
  for (IndexDefinition& index : table.indexes) {
    if (index.place) index.place = moved[*index.place];
  }
  StoreDefinition(table, schema);
  return schema;
}

using HiddenTables = std::map<std::string, Schema>;

HiddenTables KeyTablesOf(const Definition& table) {
  const Type key = table.key ? HeldAs(table.columns[*table.key].type) : Type::kInt;
  HiddenTables tables;
  for (const IndexDefinition& index : table.indexes) {
    if (index.has_key_table()) tables[index.key_table()] = HiddenPairs(Type::kString, key);
  }
  return tables;
}

HiddenTables SequenceTablesOf(const Definition& table) {
  HiddenTables tables;
  for (const ColumnDefinition& column : table.columns) {
    if (!column.sequence) continue;
    tables[column.sequence->stored_name()] = HiddenPairs(Type::kInt, Type::kInt);
  }
  return tables;
}

// Those that are in both stay as they are, if it `keeps` any.
Result<void> ReplaceHidden(Transaction& transaction, const HiddenTables& before,
                           const HiddenTables& after, bool keeps) {
  for (const auto& [name, schema] : before) {
    if (!keeps || !after.contains(name)) WINNOW_TRY(transaction.DropTable(name));
  }
  for (const auto& [name, schema] : after) {
    if (!keeps || !before.contains(name)) WINNOW_TRY(transaction.CreateTable(name, schema));
  }
  return {};
}

// The engine can change neither a table's key nor a column's type, so the rows must be copied.
bool NeedsCopy(const Draft& draft) {
  return draft.before != nullptr &&
         (draft.conversion || draft.before->key.has_value() != draft.table.key.has_value());
}

}  // namespace

std::size_t Draft::AddStored(Column column) {
  stored.push_back(std::move(column));
  return stored.size() - 1;
}

Result<SharedDefinition> Edit::Lock(const std::string& stored_name) const {
  const Table seen = context_.FindTable(stored_name);
  if (seen != nullptr && seen->schema.keeper == Keeper::kIndex) {
    return Raise("42809", "\"{}\" is an index made by FT.CREATE, which SQL can only read",
                 stored_name);
  }
  // A change of nothing takes the exclusive lock at once. Two that shared it first would deadlock.
  Result<void> locked =
      transaction().AlterTable(stored_name, [](TableDefinition&) { return Result<void>(); });
  if (!locked && locked.error().code == ErrorCode::kNotFound) {
    return Raise("42P01", "relation \"{}\" does not exist", stored_name);
  }
  WINNOW_TRY(std::move(locked));
  WINNOW_ASSIGN(const Table table, transaction().OpenForWriting(stored_name));
  return context_.definitions().Of(table);
}

Result<Draft*> Edit::OpenToDrop(const std::string& stored_name) {
  for (Draft& draft : drafts_) {
    const bool is_new = draft.before == nullptr;
    if ((is_new ? draft.stored_name() : draft.before->stored_name()) == stored_name) return &draft;
  }
  WINNOW_ASSIGN(const SharedDefinition before, Lock(stored_name));
  Draft& draft = drafts_.emplace_back();
  draft.before = before;
  draft.table = *before;
  draft.stored = before->table->schema.columns;
  return &draft;
}

Result<Draft*> Edit::Open(const std::string& stored_name) {
  WINNOW_ASSIGN(Draft* const draft, OpenToDrop(stored_name));
  if (!draft->table.is_derived) return draft;
  return Unsupported(fmt::format(
      "changing the definition of \"{}\", which was made by another door,", stored_name));
}

Result<Draft*> Edit::Create(std::string schema, std::string name) {
  Draft& draft = drafts_.emplace_back();
  draft.table.schema = std::move(schema);
  draft.table.name = std::move(name);
  WINNOW_ASSIGN(draft.table.oid, NewOid());
  return &draft;
}

Result<Sequel> Edit::Save() {
  for (Draft& draft : drafts_) WINNOW_TRY(Save(draft));
  return std::move(sequel_);
}

Result<void> Edit::Save(Draft& draft) {
  const Definition none;
  const Definition& before = draft.before != nullptr ? *draft.before : none;
  const Definition& after = draft.is_dropped ? none : draft.table;
  WINNOW_TRY(
      ReplaceHidden(transaction(), KeyTablesOf(before), KeyTablesOf(after), !NeedsCopy(draft)));
  WINNOW_TRY(ReplaceHidden(transaction(), SequenceTablesOf(before), SequenceTablesOf(after), true));
  if (draft.is_dropped) return transaction().DropTable(before.stored_name());
  Schema schema = LayOut(draft);
  if (schema.columns.size() > kColumnsMax) {
    return Raise("54011", "tables can have at most {} columns, hidden ones included", kColumnsMax);
  }
  if (draft.before != nullptr) return SaveChanged(draft, std::move(schema));
  WINNOW_TRY(transaction().CreateTable(draft.stored_name(), std::move(schema)));
  return {};
}

Result<void> Edit::SaveChanged(Draft& draft, Schema schema) {
  const std::string name = draft.stored_name();
  const bool copies = NeedsCopy(draft);
  WINNOW_ASSIGN(TableView rows, transaction().ReadNewest(draft.before->table));
  if (copies) {
    WINNOW_TRY(transaction().DropTable(draft.before->stored_name()));
    WINNOW_TRY(transaction().CreateTable(name, std::move(schema)));
  } else {
    WINNOW_TRY(transaction().AlterTable(draft.before->stored_name(), [&](TableDefinition& table) {
      table.name = name;
      table.schema = schema;
      return Result<void>();
    }));
  }
  if (rows.live_rows() == 0) return {};
  WINNOW_ASSIGN(const Table saved, transaction().OpenForWriting(name));
  WINNOW_ASSIGN(const SharedDefinition after, context_.definitions().Of(saved));
  WINNOW_ASSIGN(
      std::unique_ptr<Job> pass,
      OpenRowFill({draft.before, after, std::move(rows), copies, draft.conversion}, context_));
  if (pass != nullptr) Then(std::move(pass));
  for (const ConstraintDefinition& constraint : after->constraints) {
    if (constraint.kind == ConstraintDefinition::Kind::kForeign &&
        IsNewIn(*draft.before, constraint)) {
      Then(OpenReferenceCheck(after, constraint, context_));
    }
  }
  if (draft.awaits_graphs) sequel_.optimized.push_back(name);
  return {};
}

}  // namespace winnow::pg::define
