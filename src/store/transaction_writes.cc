// What a transaction can write, and the checks on that.
#include <algorithm>

#include "base/text.h"
#include "store/live_transaction.h"

namespace winnow {
namespace {

using Kind = Operation::Kind;

std::string KeyText(const Value& key) {
  constexpr std::size_t kShownBytesMax = 100;
  if (key.type() == Type::kInt) return std::to_string(key.integer());
  return Printable(Abridged(key.bytes(), kShownBytesMax));
}

Result<void> CheckCell(const Column& column, const Value& value, const Limits& limits) {
  WINNOW_TRY(CheckValue(column, value));
  // A column that fixes the dimension was checked when it did.
  const bool is_free = value.type() == Type::kVector && !column.index;
  return is_free ? limits.CheckDimensions(value.floats().size()) : Result<void>();
}

Result<void> CheckRow(const Schema& schema, const Row& row, const Limits& limits) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    WINNOW_TRY(CheckCell(schema.columns[i], row[i], limits));
    bytes += row[i].bytes().size();
  }
  if (bytes > kRowBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "the row has {}, and the limit is {}", ByteSize(bytes),
                ByteSize(kRowBytesMax));
  }
  const Value& key = row[schema.key];
  if (key.is_null() || key.bytes().size() > kKeyBytesMax) {
    return Fail(ErrorCode::kInvalidInput,
                "column '{}': a key cannot be NULL, or longer than {} bytes",
                schema.key_column().name, kKeyBytesMax);
  }
  return {};
}

// A limit that has been lowered leaves the columns that there are alone.
Result<void> CheckNewDimensions(const Schema& before, const Schema& after, const Limits& limits) {
  for (const Column& column : after.columns) {
    if (column.index && !before.Find(column.id)) {
      WINNOW_TRY(limits.CheckDimensions(column.index->dimension));
    }
  }
  return {};
}

Operation OnRow(Kind kind, const Table& table, Value key) {
  Operation operation;
  operation.kind = kind;
  operation.table = table;
  operation.key = std::move(key);
  return operation;
}

void NumberColumns(Schema& schema) {
  for (Column& column : schema.columns) {
    if (column.id == 0) column.id = ++schema.last_column_id;
    schema.last_column_id = std::max(schema.last_column_id, column.id);
  }
}

Failure NameTaken(std::string_view name) {
  return Fail(ErrorCode::kExists, "table '{}' already exists", name);
}

}  // namespace

Result<Table> LiveTransaction::Open(std::string_view name, LockMode mode) {
  WINNOW_TRY(core_.sequencer.CheckWritable());
  WINNOW_TRY(Lock({LockName::kTableNames, Value::String(std::string(name))}, mode));
  if (const std::optional<Table> own = overlay_.FindTable(name)) return *own;
  const SharedTable table = Newest().catalog->Find(name);
  if (table == nullptr) return nullptr;
  const Keeper keeper = table->definition->schema.keeper;
  if (keeper != Keeper::kUsers && keeper != Keeper::kSql) {
    return Fail(ErrorCode::kInvalidInput,
                "table '{}' is an index made by FT.CREATE, and only its keys change it", name);
  }
  return opened_[table->definition->name] = table->definition;
}

Result<Table> LiveTransaction::OpenForWriting(std::string_view name) {
  WINNOW_ASSIGN(Table table, Open(name, LockMode::kShared));
  if (table == nullptr) return Newest().catalog->NoSuchTable(name);
  return table;
}

Result<Table> LiveTransaction::LockTableName(std::string_view name) {
  WINNOW_ASSIGN(Table table, Open(name, LockMode::kExclusive));
  if (table != nullptr) alone_.insert(table->id);
  return table;
}

Result<Table> LiveTransaction::OpenAlone(std::string_view name) {
  WINNOW_TRY(LockTableName(name));
  return OpenForWriting(name);
}

Result<void> LiveTransaction::LockKey(const Table& table, const Value& key) {
  if (alone_.contains(table->id)) return {};
  return Lock({table->id, key}, LockMode::kExclusive);
}

// This also brings the key's pages in, so that applying the batch need not wait for the disk.
Result<bool> LiveTransaction::HasKey(const Table& table, const Value& key) {
  WINNOW_ASSIGN(const std::optional<bool> own, overlay_.HasKey(table, key));
  if (own) return *own;
  const Snapshot newest = Newest();
  const SharedTable committed = newest.catalog->Find(table->id);
  if (committed == nullptr) return false;
  WINNOW_ASSIGN(const std::optional<RowAddress> found, committed->Find(key, Hash(key), newest.at));
  return found.has_value();
}

Result<std::optional<Row>> LiveTransaction::ReadRow(const Table& table, const Value& key,
                                                    const std::vector<bool>& wanted) {
  return overlay_.ReadRow(table, key, wanted, Newest());
}

Result<bool> LiveTransaction::LockAndFind(const Table& table, const Value& key) {
  WINNOW_TRY(LockKey(table, key));
  return HasKey(table, key);
}

Result<Value> LiveTransaction::GenerateKey(const Table& table) {
  const Schema& schema = table->schema;
  std::atomic<std::int64_t>* last = &core_.last_clock_key;
  std::int64_t floor = 0;
  const SharedTable committed = Newest().catalog->Find(table->id);
  if (schema.key_source == KeySource::kClock) {
    // Seconds since May 2019, with room for 16 million keys in each.
    constexpr std::int64_t kEpochSeconds = 1'556'668'800;
    const auto now = std::chrono::floor<std::chrono::seconds>(core_.runtime.clock.UnixTime());
    floor = std::max<std::int64_t>(now.count() - kEpochSeconds, 1) << 24;
  } else {
    last = committed != nullptr ? &committed->activity->next_serial : &own_serials_[table->id];
  }
  // A key that was given by hand may lie in the way.
  for (;;) {
    std::int64_t seen = *last;
    const std::int64_t next = std::max(seen, floor);
    if (next >= schema.key_column().most) {
      return Fail(ErrorCode::kInvalidInput, "column '{}': no keys are left to generate",
                  schema.key_column().name);
    }
    if (!last->compare_exchange_weak(seen, next + 1)) continue;
    WINNOW_ASSIGN(const bool taken, LockAndFind(table, Value::Int(next)));
    if (!taken) return Value::Int(next);
  }
}

Result<InsertedRow> LiveTransaction::Insert(const Table& table, Row row, IfKeyExists if_exists) {
  const Schema& schema = table->schema;
  Value& key = row[schema.key];
  if (key.is_null() ? schema.key_source != KeySource::kNone
                    : schema.key_source == KeySource::kClock && key == Value::Int(0)) {
    WINNOW_ASSIGN(key, GenerateKey(table));
  }
  WINNOW_TRY(CheckRow(schema, row, core_.options.limits));
  InsertedRow inserted{key, false};
  WINNOW_ASSIGN(inserted.existed, LockAndFind(table, key));
  if (inserted.existed && if_exists == IfKeyExists::kSkip) return inserted;
  if (inserted.existed && if_exists == IfKeyExists::kFail) {
    return Fail(ErrorCode::kExists, "duplicate {} '{}'", schema.key_column().name, KeyText(key));
  }
  Operation put = OnRow(Kind::kPut, table, {});
  put.row = std::move(row);
  put.replaces = inserted.existed;
  WINNOW_TRY(overlay_.Add(std::move(put)));
  return inserted;
}

Result<bool> LiveTransaction::Update(const Table& table, const Value& key,
                                     std::vector<Assignment> assignments) {
  // Larger values go to the tail with their row, since patches stay in memory.
  constexpr std::size_t kPatchBytesMax = 4096;
  bool is_patch = true;
  for (const auto& [place, value] : assignments) {
    const Column& column = table->schema.columns[place];
    if (place == table->schema.key) {
      return Fail(ErrorCode::kInvalidInput, "column '{}': a key cannot be assigned to",
                  column.name);
    }
    WINNOW_TRY(CheckCell(column, value, core_.options.limits));
    is_patch &= column.takes_patches() && value.bytes().size() <= kPatchBytesMax;
  }
  WINNOW_TRY(LockKey(table, key));
  if (is_patch) {
    WINNOW_ASSIGN(const bool found, HasKey(table, key));
    if (!found) return false;
    Operation patch = OnRow(Kind::kPatch, table, key);
    patch.assignments = std::move(assignments);
    WINNOW_TRY(overlay_.Add(std::move(patch)));
    return true;
  }
  std::vector<bool> stays(table->schema.columns.size(), true);
  for (const Assignment& set : assignments) stays[set.column] = false;
  WINNOW_ASSIGN(std::optional<Row> row, ReadRow(table, key, stays));
  if (!row) return false;
  for (Assignment& set : assignments) (*row)[set.column] = std::move(set.value);
  WINNOW_TRY(Insert(table, std::move(*row), IfKeyExists::kReplace));
  return true;
}

Result<bool> LiveTransaction::Delete(const Table& table, const Value& key) {
  WINNOW_ASSIGN(const bool found, LockAndFind(table, key));
  if (found) WINNOW_TRY(overlay_.Add(OnRow(Kind::kDelete, table, key)));
  return found;
}

Result<void> LiveTransaction::Attach(const Table& table, std::vector<Segment> segments,
                                     std::int64_t last_key) {
  Operation attach = OnRow(Kind::kAttach, table, Value::Int(last_key));
  attach.segments = std::move(segments);
  return overlay_.Add(std::move(attach));
}

Result<void> LiveTransaction::ChangeCatalog(Kind kind, const Table& table,
                                            std::string_view old_name) {
  return overlay_.Add(OnRow(kind, table, Value::String(std::string(old_name))));
}

Result<Table> LiveTransaction::CreateTable(std::string_view name, Schema schema) {
  WINNOW_TRY(CheckStoredName("table", name));
  NumberColumns(schema);
  WINNOW_TRY(CheckSchema(schema));
  WINNOW_TRY(CheckNewDimensions({}, schema, core_.options.limits));
  WINNOW_ASSIGN(const Table existing, LockTableName(name));
  if (existing != nullptr) return NameTaken(name);
  auto table = std::make_shared<const TableDefinition>(
      TableDefinition{++core_.last_table_id, std::string(name), std::move(schema)});
  WINNOW_TRY(ChangeCatalog(Kind::kCreate, table, name));
  alone_.insert(table->id);
  return table;
}

Result<void> LiveTransaction::DropTable(std::string_view name) {
  WINNOW_ASSIGN(const Table table, OpenAlone(name));
  return ChangeCatalog(Kind::kDrop, table, name);
}

Result<void> LiveTransaction::TruncateTable(std::string_view name) {
  WINNOW_ASSIGN(const Table table, OpenAlone(name));
  WINNOW_TRY(DropTable(name));
  WINNOW_TRY(CreateTable(name, table->schema));
  return {};
}

Result<void> LiveTransaction::AlterTable(
    std::string_view name, const std::function<Result<void>(TableDefinition&)>& change) {
  WINNOW_ASSIGN(const Table table, OpenAlone(name));
  auto altered = std::make_shared<TableDefinition>(*table);
  WINNOW_TRY(change(*altered));
  NumberColumns(altered->schema);
  WINNOW_TRY(CheckChange(table->schema, altered->schema));
  WINNOW_TRY(CheckNewDimensions(table->schema, altered->schema, core_.options.limits));
  if (altered->name != name) {
    WINNOW_TRY(CheckStoredName("table", altered->name));
    WINNOW_ASSIGN(const Table existing, LockTableName(altered->name));
    if (existing != nullptr) return NameTaken(altered->name);
  }
  return ChangeCatalog(Kind::kAlter, altered, name);
}

}  // namespace winnow
