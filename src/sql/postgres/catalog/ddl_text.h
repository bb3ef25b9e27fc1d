// Definitions as SQL. Expressions are shown as they were written, apart from the outer brackets,
// which follow PostgreSQL's: a `pretty` text has fewer.
#pragma once

#include <string>
#include <string_view>

#include "sql/postgres/catalog/objects.h"

namespace winnow::pg::catalog {

std::string ExpressionText(std::string_view source, bool is_pretty);
// Of its default or its generation. Empty if it has neither.
std::string DefaultSource(const ColumnDefinition& column);

// CREATE INDEX ...
std::string IndexText(const Directory& directory, const NamedRelation& index, bool is_pretty);
// Of a key or an included column, from 0. Empty past the last.
std::string IndexElementText(const NamedRelation& index, std::size_t position, bool is_pretty);

std::string ConstraintText(const Directory& directory, const Definition& table,
                           const ConstraintDefinition& constraint, bool is_pretty);

}  // namespace winnow::pg::catalog
