// GROUP BY and aggregates, and the sets of a select list.
#pragma once

#include <span>
#include <vector>

#include "sql/postgres/bind/scope.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {

// Groups `relation` by `keys`, and computes the scope's aggregates. Then `dependents`, and the
// scope's windows and sets, are made to read the groups, which is 42803 if they cannot.
Result<void> PlanGroups(Scope& scope, Relation& relation, std::vector<Term> keys,
                        std::span<Term* const> dependents);

// Takes the call's terms.
plan::AggregateCall PlanCall(PendingCall& call, Projection& operands);

// Expands `relation` by each of `sets`.
void PlanSets(std::vector<PendingSet> sets, Relation& relation);

}  // namespace winnow::pg::binding
