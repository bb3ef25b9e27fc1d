// What must not be computed for a row until a join has kept it.
#pragma once

#include <cstddef>
#include <vector>

#include "sql/postgres/run/terms.h"

namespace winnow::pg::run {

// Whether it may fail for some rows and not for others, as a distance does on a column of mixed
// dimensions. Such an order cannot be computed for rows that the join may yet reject.
bool MayFailForSomeRows(const Scope& scope, const Term& given, std::size_t depth = 0);

// Whether it needs a distance that may fail, and so should see only the rows that a join keeps.
bool NeedsGuard(const Scope& scope, const Term& condition);

// Defines the columns of a join's subqueries that need a guard, so that they can be computed above
// the join, and adds their slots to `deferred`.
void DeferDistances(Scope& scope, const Relation& relation, std::vector<Slot>& deferred);

}  // namespace winnow::pg::run
