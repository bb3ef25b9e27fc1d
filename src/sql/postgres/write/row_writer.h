#pragma once

#include <memory>
#include <vector>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg {

class ForeignKeys;  // write/foreign_keys.h
class TargetTable;  // write/target_table.h

// Writes single rows under all the rules of a Definition, for a caller that has the engine's rows
// and keys. Values must be valid for their columns' SQL types. What is given for a generated or a
// hidden column is ignored.
//
// It lives within one try of a statement of Context::transaction(): open it under Run(), return
// its errors as they are, and end with Finish().
class RowWriter {
 public:
  static Result<RowWriter> Open(SharedDefinition definition, Context& context);

  RowWriter(RowWriter&&) noexcept;
  RowWriter& operator=(RowWriter&&) noexcept;
  ~RowWriter();

  // The engine's value for a place that an INSERT leaves out. It may draw on a sequence.
  Result<Value> DefaultAt(std::size_t place);

  // A row "exists" if it has any unique key of this one, and kReplace deletes all such rows.
  Result<InsertedRow> Insert(Row row, IfKeyExists if_exists);
  // These two say whether there was such a row. The key may be assigned to.
  Result<bool> Update(const Value& key, std::vector<Assignment> assignments);
  Result<bool> Delete(const Value& key);

  // Checks foreign keys, and carries out their actions.
  Result<void> Finish();

 private:
  RowWriter(std::unique_ptr<ForeignKeys> foreign_keys, TargetTable& target);

  std::unique_ptr<ForeignKeys> foreign_keys_;
  TargetTable* target_;
};

}  // namespace winnow::pg
