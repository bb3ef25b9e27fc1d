#include "sql/postgres/write/target_table.h"

#include <algorithm>
#include <cmath>

#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/violations.h"

namespace winnow::pg {
namespace {

// Null if there is no row, or it has no entry there.
const std::string* EntryBytes(const TargetRow* row, std::size_t index) {
  if (row == nullptr) return nullptr;
  const std::optional<UniqueEntry>& entry = row->entries[index];
  return entry ? &entry->bytes : nullptr;
}

bool IsSameEntry(const std::string* left, const std::string* right) {
  return left != nullptr && right != nullptr && *left == *right;
}

}  // namespace

TargetTable::TargetTable(SharedDefinition definition, Context& context, KeyDuties& duties)
    : definition_(std::move(definition)),
      table_(definition_->table),
      context_(context),
      transaction_(context.transaction()),
      duties_(duties),
      rules_(*definition_, context),
      references_(definition_->constraints.size()) {}

Result<void> TargetTable::Open() {
  if (definition_->is_read_only) {
    return Raise({.state = "42809",
                  .detail = "It is an index made by FT.CREATE, and only its keys change it."},
                 fmt::format(R"(cannot change relation "{}")", definition_->name));
  }
  const Result<Table> current = transaction_.OpenForWriting(table_->name);
  if (!current && current.error().code != ErrorCode::kNotFound) return Fail(current.error());
  if (!current || *current != table_) return StaleDefinition(*definition_);
  for (const IndexDefinition& index : definition_->indexes) {
    Table& key_table = key_tables_.emplace_back();
    if (!index.has_key_table()) continue;
    WINNOW_ASSIGN(key_table, transaction_.OpenForWriting(index.key_table()));
  }
  WINNOW_TRY(rules_.Compile());
  wanted_.assign(table_->schema.columns.size(), false);
  for (std::size_t i = 0; i < definition_->columns.size(); ++i) {
    if (rules_.columns_read()[i] || HeldAs(definition_->columns[i].type) != Type::kVector) Want(i);
  }
  return {};
}

Result<const Reference*> TargetTable::ReferenceOf(const ConstraintDefinition& foreign_key) {
  std::unique_ptr<Reference>& known = references_[&foreign_key - definition_->constraints.data()];
  if (known == nullptr) {
    WINNOW_ASSIGN(Reference opened, Reference::Open(foreign_key, context_));
    known = std::make_unique<Reference>(std::move(opened));
  }
  return known.get();
}

Result<std::optional<TargetRow>> TargetTable::ReadRow(const Value& key,
                                                      const std::vector<bool>& places) {
  WINNOW_ASSIGN(std::optional<Row> stored, transaction_.ReadRow(table_, key, places));
  if (!stored) return std::nullopt;
  TargetRow row{key, {}};
  row.values.reserve(definition_->columns.size());
  for (const ColumnDefinition& column : definition_->columns) {
    Value& value = (*stored)[column.place];
    if (column.storage != Storage::kPlain && !value.is_null()) {
      value = FromStored(column.storage, Datum::Of(value), value.type());
    }
    row.values.push_back(std::move(value));
  }
  WINNOW_ASSIGN(row.entries, rules_.EntriesOf(row.values));
  return row;
}

Result<std::optional<TargetRow>> TargetTable::LockRow(const Value& key) {
  WINNOW_TRY(transaction_.LockKey(table_, key));
  return ReadRow(key, wanted_);
}

Result<void> TargetTable::Complete(TargetRow& row) {
  WINNOW_TRY(rules_.Generate(row.values, row.changed));
  WINNOW_TRY(rules_.Check(row.values, row.changed));
  WINNOW_TRY(rules_.AddHidden(row.values, row.changed, row.hidden));
  WINNOW_ASSIGN(row.entries, rules_.EntriesOf(row.values));
  if (definition_->key) row.key = row.values[*definition_->key];
  if (row.key.bytes().size() > kKeyBytesMax) {
    return Raise("54000", R"(primary key size {} exceeds maximum {} for table "{}")",
                 row.key.bytes().size(), kKeyBytesMax, definition_->name);
  }
  return {};
}

Result<TargetRow> TargetTable::Prepare(Row values) {
  TargetRow row{{}, std::move(values)};
  row.changed.assign(row.values.size(), true);
  if (const std::optional<std::size_t> key = definition_->key) {
    const KeySource source = table_->schema.key_source;
    Value& given = row.values[*key];
    if (source == KeySource::kClock && given == Value::Int(0)) given = {};
    // Claim() generates it, so it may be NULL for now.
    if (source != KeySource::kNone && given.is_null()) row.changed[*key] = false;
  }
  WINNOW_TRY(Complete(row));
  return row;
}

Result<TargetRow> TargetTable::Revise(const TargetRow& old, std::vector<Assignment> changes) {
  TargetRow row{old.key, old.values};
  row.changed.assign(row.values.size(), false);
  for (auto& [column, value] : changes) {
    if (value == row.values[column] || !definition_->columns[column].generated_text.empty()) {
      continue;
    }
    row.values[column] = std::move(value);
    row.changed[column] = true;
  }
  const Result<void> completed = Complete(row);
  if (completed) return row;

  // The error shows the row, and so needs the values that were not read.
  WINNOW_ASSIGN(std::optional<TargetRow> whole, ReadRow(old.key, {}));
  for (std::size_t i = 0; whole && i < row.values.size(); ++i) {
    if (!row.changed[i]) row.values[i] = std::move(whole->values[i]);
  }
  WINNOW_TRY(Complete(row));
  return Fail(completed.error());
}

Result<std::optional<Value>> TargetTable::PeekHolder(std::size_t index, const TargetRow& row) {
  const std::string* bytes = EntryBytes(&row, index);
  if (key_tables_[index] == nullptr) {
    WINNOW_ASSIGN(const bool exists, transaction_.HasKey(table_, row.key));
    return exists ? std::optional(row.key) : std::nullopt;
  }
  WINNOW_ASSIGN(std::optional<Row> entry,
                transaction_.ReadRow(key_tables_[index], Value::String(*bytes), {}));
  return entry ? std::optional(std::move((*entry)[1])) : std::nullopt;
}

// An entry that exists is waited for by the lock of its row, which its remover takes first.
// Locking the entry first could deadlock with that.
Result<std::optional<Value>> TargetTable::FindHolder(std::size_t index, const TargetRow& row,
                                                     bool locks_it) {
  const bool is_key = definition_->indexes[index].is_engine_key;
  const std::string* bytes = EntryBytes(&row, index);
  if (is_key ? row.key.is_null() : bytes == nullptr) return std::nullopt;
  std::optional<Value> holder;
  if (!is_key || !locks_it) {
    WINNOW_ASSIGN(holder, PeekHolder(index, row));
  }
  for (;;) {
    if (holder && !locks_it) return holder;
    if (holder || is_key) {
      WINNOW_TRY(transaction_.LockKey(table_, holder ? *holder : row.key));
    } else {
      WINNOW_TRY(transaction_.LockKey(key_tables_[index], Value::String(*bytes)));
    }
    WINNOW_ASSIGN(std::optional<Value> now, PeekHolder(index, row));
    if (is_key || now == holder) return now;
    holder = std::move(now);
  }
}

Result<void> TargetTable::ClaimUniqueKeys(const TargetRow& row, const TargetRow* old) {
  for (std::size_t i = 0; i < definition_->indexes.size(); ++i) {
    const IndexDefinition& index = definition_->indexes[i];
    if (!index.is_unique) continue;
    if (index.is_engine_key ? old != nullptr && old->key == row.key
                            : IsSameEntry(EntryBytes(old, i), EntryBytes(&row, i))) {
      continue;
    }
    WINNOW_ASSIGN(const std::optional<Value> holder, FindHolder(i, row, true));
    if (!holder) continue;
    const std::optional<UniqueEntry>& entry = row.entries[i];
    return UniqueViolation(*definition_, index, entry ? entry->values : Row{row.key}, context_);
  }
  return transaction_.LockKey(table_, row.key);
}

Result<void> TargetTable::ClaimOldKeys(const TargetRow& old, const TargetRow* row) {
  for (std::size_t i = 0; i < old.entries.size(); ++i) {
    const std::string* bytes = EntryBytes(&old, i);
    if (bytes == nullptr) continue;
    const bool stays = IsSameEntry(bytes, EntryBytes(row, i));
    if (key_tables_[i] != nullptr && (!stays || row->key != old.key)) {
      WINNOW_TRY(transaction_.LockKey(key_tables_[i], Value::String(*bytes)));
    }
    if (stays || definition_->children.empty()) continue;
    WINNOW_TRY(transaction_.LockToken(ReferenceToken(definition_->indexes[i], *bytes), false));
  }
  return {};
}

// Only in its own table can a statement add a parent later on, so any other is checked at once.
Result<void> TargetTable::ClaimParents(const TargetRow& row, const TargetRow* old) {
  std::vector<KeyDuties::Orphan> orphans;
  for (const ConstraintDefinition& constraint : definition_->constraints) {
    const auto is_changed = [&](std::size_t column) -> bool { return row.changed[column]; };
    if (constraint.kind != ConstraintDefinition::Kind::kForeign ||
        std::ranges::none_of(constraint.columns, is_changed)) {
      continue;
    }
    WINNOW_ASSIGN(const Reference* reference, ReferenceOf(constraint));
    const std::optional<std::string> target = reference->TargetOf(row.values);
    if (!target || (old != nullptr && target == reference->TargetOf(old->values))) continue;
    WINNOW_ASSIGN(const bool is_held, reference->Hold(row.values, *target, transaction_));
    if (is_held) continue;
    if (constraint.parent != table_->name) {
      return ParentMissing(*definition_, constraint, reference->parent(), row.values, context_);
    }
    Row values(row.values.size());
    for (const std::size_t column : constraint.columns) values[column] = row.values[column];
    WINNOW_TRY(duties_.Charge((values.size() + 1) * sizeof(Value) + target->size()));
    orphans.push_back({reference, std::move(values)});
  }
  for (KeyDuties::Orphan& orphan : orphans) duties_.orphans.push_back(std::move(orphan));
  return {};
}

Result<void> TargetTable::Claim(TargetRow& row, const TargetRow* old) {
  if (row.key.is_null()) {
    WINNOW_ASSIGN(row.key, transaction_.GenerateKey(table_));
    if (const std::optional<std::size_t> key = definition_->key) {
      row.values[*key] = row.key;
      row.changed[*key] = true;
    }
  }
  if (old != nullptr) WINNOW_TRY(ClaimOldKeys(*old, &row));
  WINNOW_TRY(ClaimUniqueKeys(row, old));
  return ClaimParents(row, old);
}

Result<void> TargetTable::NoteLost(std::size_t index, const TargetRow& old, const TargetRow* row) {
  const IndexDefinition& declared = definition_->indexes[index];
  const std::optional<UniqueEntry>& entry = old.entries[index];
  if (!entry || definition_->children.empty()) return {};
  KeyDuties::Lost lost{this, &declared, *entry, {}, duties_.depth};
  if (row != nullptr) {
    Row& successor = lost.successor.emplace();
    for (const IndexKey& key : declared.keys) {
      successor.push_back(key.column ? row->values[*key.column] : Value());
    }
  }
  duties_.lost.push_back(std::move(lost));
  return duties_.Charge(2 * sizeof(KeyDuties::Lost) + 4 * entry->bytes.size());
}

Result<void> TargetTable::MoveEntries(const TargetRow* old, const TargetRow* row) {
  for (std::size_t i = 0; i < key_tables_.size(); ++i) {
    const std::string* before = EntryBytes(old, i);
    const std::string* after = EntryBytes(row, i);
    const bool stays = IsSameEntry(before, after);
    if (before != nullptr && !stays) WINNOW_TRY(NoteLost(i, *old, row));
    if (key_tables_[i] == nullptr || (stays && old->key == row->key)) continue;
    if (before != nullptr) WINNOW_TRY(transaction_.Delete(key_tables_[i], Value::String(*before)));
    if (after == nullptr) continue;
    WINNOW_TRY(
        transaction_.Insert(key_tables_[i], {Value::String(*after), row->key}, IfKeyExists::kFail));
  }
  return {};
}

Result<std::vector<Assignment>> TargetTable::TakeStoredValues(TargetRow& row) const {
  std::vector<Assignment> stored = std::move(row.hidden);
  stored.reserve(stored.size() + row.values.size());
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    if (!row.changed[i]) continue;
    const ColumnDefinition& column = definition_->columns[i];
    Value& value = row.values[i];
    if (HoldingOf(value.type()) == Holding::kReal && !std::isfinite(value.real())) {
      return Unsupported("NaN or infinity in a column of floats");
    }
    if (column.storage != Storage::kPlain && !value.is_null()) {
      WINNOW_ASSIGN(value, ToStored(column.storage, std::move(value)));
    }
    stored.push_back({column.place, std::move(value)});
  }
  return stored;
}

Result<void> TargetTable::Insert(TargetRow row) {
  WINNOW_TRY(MoveEntries(nullptr, &row));
  WINNOW_ASSIGN(std::vector<Assignment> values, TakeStoredValues(row));
  Row stored;
  stored.reserve(table_->schema.columns.size());
  for (const Column& column : table_->schema.columns) stored.push_back(column.fill);
  for (auto& [place, value] : values) stored[place] = std::move(value);
  stored[table_->schema.key] = std::move(row.key);
  WINNOW_TRY(transaction_.Insert(table_, std::move(stored), IfKeyExists::kFail));
  return {};
}

Result<void> TargetTable::Update(const TargetRow& old, TargetRow row) {
  WINNOW_TRY(MoveEntries(&old, &row));
  WINNOW_ASSIGN(std::vector<Assignment> values, TakeStoredValues(row));
  if (row.key == old.key) {
    std::erase_if(values, [&](const Assignment& set) { return set.column == table_->schema.key; });
    if (!values.empty()) WINNOW_TRY(transaction_.Update(table_, old.key, std::move(values)));
    return {};
  }
  if (table_->schema.key_source == KeySource::kClock && row.key == Value::Int(0)) {
    return Raise("22023", R"(the key of table "{}" cannot be set to 0)", definition_->name);
  }
  WINNOW_ASSIGN(std::optional<Row> stored, transaction_.ReadRow(table_, old.key, {}));
  if (!stored) return {};
  for (auto& [place, value] : values) (*stored)[place] = std::move(value);
  WINNOW_TRY(transaction_.Delete(table_, old.key));
  WINNOW_TRY(transaction_.Insert(table_, std::move(*stored), IfKeyExists::kFail));
  return {};
}

Result<void> TargetTable::Delete(const TargetRow& old) {
  WINNOW_TRY(ClaimOldKeys(old, nullptr));
  WINNOW_TRY(MoveEntries(&old, nullptr));
  WINNOW_TRY(transaction_.Delete(table_, old.key));
  return {};
}

}  // namespace winnow::pg
