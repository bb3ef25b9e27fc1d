// Queries: SELECT, VALUES and set operations.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

struct Output {
  std::string_view name;
  Term term;
  std::span<const RoutineColumn> fields = {};  // Of a record, whose first one `term` reads.
};

// A query whose outputs are still terms over its relation. Whoever uses it may cast them first,
// which is how a literal in one branch of a UNION takes its type from the other.
struct Selection {
  Relation relation = {};
  std::vector<Output> outputs = {};
  Slot first_slot = 0;
};

// `recursive` is the CTE whose body it is, if that may refer to itself.
Result<Selection> BindSelect(Scope& around, const Select& select,
                             CommonTableState* recursive = nullptr);
// Of a subquery in FROM, whose outputs may be records.
Result<Selection> BindFromSelect(Scope& around, const Select& select);

// Has the relation compute the outputs, as text if their type is unknown.
Result<std::vector<NamedSlot>> Materialize(Binder& binder, Selection& selection);

// With stars expanded.
Result<std::vector<Output>> BindOutputs(Scope& scope, std::span<const SelectItem> items);

}  // namespace winnow::pg::binding
