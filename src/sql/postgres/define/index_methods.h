// What each kind of index accepts.
#pragma once

#include <optional>
#include <string_view>

#include "sql/postgres/tables/definition.h"

namespace winnow::pg::define {

Result<IndexMethod> MethodNamed(std::string_view name);

// Tests its keys' types, its operator classes and its options against its method, as PostgreSQL
// and pgvector do. It forgets an operator class that is the default.
Result<void> CheckIndex(IndexDefinition& index);

// Of an index that has passed. Unset unless the engine can build a graph for it.
std::optional<Metric> GraphMetricOf(const IndexDefinition& index);

}  // namespace winnow::pg::define
