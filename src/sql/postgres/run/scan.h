#pragma once

#include <vector>

#include "sql/postgres/run/planner.h"

namespace winnow::pg::run {

// The groups of a table as the engine makes them, on several threads. Null unless `input` is a
// table, and the engine groups and aggregates these as SQL does. The layout is `keys` and then the
// calls' results.
Result<OwnedOperator> OpenEngineGroups(const SharedScope& scope, const Relation& input,
                                       const std::vector<Slot>& keys,
                                       std::span<const plan::AggregateCall* const> calls);

}  // namespace winnow::pg::run
