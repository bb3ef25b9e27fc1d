#pragma once

#include <memory>

#include "sql/postgres/run/nearest_plan.h"

namespace winnow::pg::run {

// Meets all of the table's request, which has a limit of at most kKMax or is read bit by bit.
Result<OwnedOperator> OpenNearest(const SharedScope& scope, std::unique_ptr<TableQuery> table,
                                  const NearestPlan& plan);

}  // namespace winnow::pg::run
