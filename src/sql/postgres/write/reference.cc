#include "sql/postgres/write/reference.h"

#include <algorithm>

#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg {

std::string ReferenceToken(const IndexDefinition& index, std::string_view key_bytes) {
  return fmt::format("key {} {}", index.oid, key_bytes);
}

Result<Reference> Reference::Open(const ConstraintDefinition& constraint, Context& context) {
  const auto damaged = [&] {
    return Fail(ErrorCode::kDamaged, "foreign key '{}' does not fit its parent", constraint.name);
  };
  Transaction& transaction = context.transaction();
  Reference reference;
  reference.constraint_ = &constraint;
  WINNOW_ASSIGN(const Table parent, transaction.OpenForWriting(constraint.parent));
  WINNOW_ASSIGN(reference.parent_, context.definitions().Of(parent));
  reference.index_ = reference.parent_->FindIndex(constraint.index);
  if (reference.index_ == nullptr) return damaged();
  if (reference.index_->has_key_table()) {
    WINNOW_ASSIGN(reference.key_table_, transaction.OpenForWriting(reference.index_->key_table()));
  }
  const std::vector<std::int16_t>& numbers = constraint.parent_numbers;
  for (const IndexKey& key : reference.index_->keys) {
    if (!key.column) return damaged();
    const auto found = std::ranges::find(numbers, reference.parent_->columns[*key.column].number);
    if (found == numbers.end()) return damaged();
    reference.columns_.push_back(constraint.columns[found - numbers.begin()]);
  }
  return reference;
}

std::optional<std::string> Reference::TargetOf(const Row& row) const {
  std::string bytes;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Value& value = row[columns_[i]];
    if (value.is_null()) return std::nullopt;
    AppendOrderKey(index_->keys[i].type, Datum::Of(value), bytes);
  }
  return bytes;
}

Result<bool> Reference::Hold(const Row& row, const std::string& target,
                             Transaction& transaction) const {
  WINNOW_TRY(transaction.LockToken(ReferenceToken(*index_, target), true));
  if (key_table_ == nullptr) return transaction.HasKey(parent_->table, row[columns_[0]]);
  return transaction.HasKey(key_table_, Value::String(target));
}

}  // namespace winnow::pg
