// The errors of broken constraints, in PostgreSQL's words.
#pragma once

#include <span>

#include "sql/postgres/tables/definition.h"
#include "sql/postgres/types/environment.h"

namespace winnow::pg {

// In these two, `row` has a value for each of the table's columns.
Failure NullViolation(const Definition& table, std::size_t column, const Row& row,
                      const Environment& environment);
Failure CheckViolation(const Definition& table, const ConstraintDefinition& check, const Row& row,
                       const Environment& environment);

// `key` has a value for each key of the index.
Failure UniqueViolation(const Definition& table, const IndexDefinition& index, const Row& key,
                        const Environment& environment);

// Of a row of `child`, with a value for each of its columns.
Failure ParentMissing(const Definition& child, const ConstraintDefinition& foreign_key,
                      const Definition& parent, const Row& row, const Environment& environment);
Failure StillReferenced(const Definition& child, const ConstraintDefinition& foreign_key,
                        const Definition& parent, const Row& row, bool is_restricted,
                        const Environment& environment);

// The table has changed since its Definition was looked up.
Failure StaleDefinition(const Definition& table);

}  // namespace winnow::pg
