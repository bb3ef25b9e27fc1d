// Bringing a table's rows into line with a new definition, a batch at a time.
#pragma once

#include <memory>
#include <optional>

#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

struct TableChange {
  SharedDefinition before;
  SharedDefinition after;
  TableView rows;       // Of `before`.
  bool copies = false;  // `after` is another table of the engine, and is empty.
  std::optional<Conversion> conversion;
};

bool IsNewIn(const Definition& before, const ConstraintDefinition& constraint);

// Computes the new columns, tests the new constraints but foreign keys, and fills the new key
// tables. Null if there is nothing of that to do.
Result<std::unique_ptr<Job>> OpenRowFill(TableChange change, Context& context);

// Fails unless each row has its parent. Both tables are locked.
std::unique_ptr<Job> OpenReferenceCheck(SharedDefinition child, ConstraintDefinition foreign_key,
                                        Context& context);

// Inserts the rows of `query` into a table that has its columns and no constraints.
std::unique_ptr<Job> OpenQueryCopy(std::unique_ptr<Job> query, std::string stored_name,
                                   Context& context);

}  // namespace winnow::pg::define
