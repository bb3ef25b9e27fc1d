// What may be written to the columns of a table.
#pragma once

#include <span>
#include <vector>

#include "sql/postgres/bind/scope.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::binding {

// Of SET, in an UPDATE or after ON CONFLICT.
Result<std::vector<ColumnValue>> BindAssignments(Scope& scope, const Definition& table,
                                                 std::span<const SetClause> clauses);

// Has `relation`, whose slots begin at `first_slot`, compute each value, so that all are slots.
void ProjectValues(Binder& binder, Slot first_slot, std::vector<ColumnValue>& assignments,
                   Relation& relation);

// The rows of an INSERT, whose slots the assignments that it adds to `modification` read.
Result<Relation> BindInsertSource(Scope& around, const Insert& insert, Modification& modification);

}  // namespace winnow::pg::binding
