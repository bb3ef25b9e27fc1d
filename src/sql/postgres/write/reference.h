#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg {

// The lock that keeps a key in a unique index: shared by those who refer to the key, and exclusive
// for whoever takes it away. So a parent's other columns can change while it gets children.
std::string ReferenceToken(const IndexDefinition& index, std::string_view key_bytes);

// A foreign key, as its table's rows use it.
class Reference {
 public:
  // Locks the parent's name. `constraint` must outlive it.
  static Result<Reference> Open(const ConstraintDefinition& constraint, Context& context);

  [[nodiscard]] const ConstraintDefinition& constraint() const { return *constraint_; }
  [[nodiscard]] const Definition& parent() const { return *parent_; }
  [[nodiscard]] const IndexDefinition& index() const { return *index_; }
  // The child's column for each key of index().
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }

  // The bytes of the UniqueEntry that a child's row refers to, if it does.
  [[nodiscard]] std::optional<std::string> TargetOf(const Row& row) const;
  // Whether the parent has that key, which then stays until the transaction ends.
  Result<bool> Hold(const Row& row, const std::string& target, Transaction& transaction) const;

 private:
  Reference() = default;

  const ConstraintDefinition* constraint_ = nullptr;
  SharedDefinition parent_;
  const IndexDefinition* index_ = nullptr;
  Table key_table_;  // Null if the index is the engine's key.
  std::vector<std::size_t> columns_;
};

}  // namespace winnow::pg
