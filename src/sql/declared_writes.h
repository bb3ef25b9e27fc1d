// Writes to a table that was declared in PostgreSQL's dialect, under its types and constraints.
#pragma once

#include "sql/writes.h"

namespace winnow::sql {

Result<Written> WriteDeclared(const Context& context, const Table& table, const Insert& insert);
Result<Written> WriteDeclared(const Context& context, const Table& table, const Update& update);
Result<Written> WriteDeclared(const Context& context, const Table& table, const Delete& statement);

}  // namespace winnow::sql
