#include "sql/postgres/write/row_writer.h"

#include <algorithm>

#include "sql/postgres/write/foreign_keys.h"

namespace winnow::pg {
namespace {

std::optional<std::size_t> ColumnAtPlace(const Definition& table, std::size_t place) {
  const auto found = std::ranges::find(table.columns, place, &ColumnDefinition::place);
  if (found == table.columns.end()) return std::nullopt;
  return found - table.columns.begin();
}

Value AsSqlValue(const ColumnDefinition& column, Value stored) {
  if (column.storage == Storage::kPlain || stored.is_null()) return stored;
  return FromStored(column.storage, Datum::Of(stored), stored.type());
}

}  // namespace

RowWriter::RowWriter(std::unique_ptr<ForeignKeys> foreign_keys, TargetTable& target)
    : foreign_keys_(std::move(foreign_keys)), target_(&target) {}
RowWriter::RowWriter(RowWriter&&) noexcept = default;
RowWriter& RowWriter::operator=(RowWriter&&) noexcept = default;
RowWriter::~RowWriter() = default;

Result<RowWriter> RowWriter::Open(SharedDefinition definition, Context& context) {
  auto foreign_keys = std::make_unique<ForeignKeys>(context);
  WINNOW_ASSIGN(TargetTable* const target, foreign_keys->Open(std::move(definition)));
  return RowWriter(std::move(foreign_keys), *target);
}

Result<Value> RowWriter::DefaultAt(std::size_t place) {
  const Definition& table = target_->definition();
  const std::optional<std::size_t> column = ColumnAtPlace(table, place);
  if (!column) return table.table->schema.columns[place].fill;
  WINNOW_ASSIGN(Value value, target_->DefaultOf(*column));
  if (value.is_null()) return value;
  return ToStored(table.columns[*column].storage, std::move(value));
}

Result<InsertedRow> RowWriter::Insert(Row row, IfKeyExists if_exists) {
  const Definition& table = target_->definition();
  Row values;
  for (const ColumnDefinition& column : table.columns) {
    values.push_back(AsSqlValue(column, std::move(row[column.place])));
  }
  WINNOW_ASSIGN(TargetRow prepared, target_->Prepare(std::move(values)));
  bool existed = false;
  for (std::size_t i = 0; if_exists != IfKeyExists::kFail && i < table.indexes.size(); ++i) {
    WINNOW_ASSIGN(std::optional<Value> holder,
                  target_->FindHolder(i, prepared, if_exists == IfKeyExists::kReplace));
    if (!holder) continue;
    if (if_exists == IfKeyExists::kSkip) return InsertedRow{std::move(*holder), true};
    WINNOW_ASSIGN(existed, Delete(*holder));
    // Or they would also reach the rows that this statement has yet to write under that key.
    while (foreign_keys_->has_actions()) WINNOW_TRY(foreign_keys_->Step());
  }
  WINNOW_TRY(target_->Claim(prepared, nullptr));
  InsertedRow inserted{prepared.key, existed};
  WINNOW_TRY(target_->Insert(std::move(prepared)));
  return inserted;
}

Result<bool> RowWriter::Update(const Value& key, std::vector<Assignment> assignments) {
  const Definition& table = target_->definition();
  std::vector<Assignment> changes;
  for (auto& [place, value] : assignments) {
    const std::optional<std::size_t> column = ColumnAtPlace(table, place);
    if (!column) continue;
    target_->Want(*column);
    changes.push_back({*column, AsSqlValue(table.columns[*column], std::move(value))});
  }
  WINNOW_ASSIGN(const std::optional<TargetRow> old, target_->LockRow(key));
  if (!old) return false;
  WINNOW_ASSIGN(TargetRow revised, target_->Revise(*old, std::move(changes)));
  WINNOW_TRY(target_->Claim(revised, &*old));
  WINNOW_TRY(target_->Update(*old, std::move(revised)));
  return true;
}

Result<bool> RowWriter::Delete(const Value& key) {
  WINNOW_ASSIGN(const std::optional<TargetRow> old, target_->LockRow(key));
  if (old) WINNOW_TRY(target_->Delete(*old));
  return old.has_value();
}

Result<void> RowWriter::Finish() {
  while (!foreign_keys_->is_settled()) WINNOW_TRY(foreign_keys_->Step());
  return {};
}

}  // namespace winnow::pg
