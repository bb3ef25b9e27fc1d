// How this dialect reads the columns of a table that was declared in PostgreSQL's.
#pragma once

#include "expr/expression.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::sql {

// Fails for such a table, whose definition this dialect can neither spell nor change.
Result<void> RefuseDeclared(const TableDefinition& table);

// The column at `place`. A numeric is a double, and a type that this dialect lacks is text.
Result<Expression> ReadDeclared(const pg::Definition& table, std::size_t place);

}  // namespace winnow::sql
