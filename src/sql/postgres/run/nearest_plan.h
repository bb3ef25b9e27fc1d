// Whether an order by distance can be a search, and of what.
#pragma once

#include <optional>

#include "sql/postgres/run/table_query.h"

namespace winnow::pg::run {

// A term that moves with a distance: the distance, or it negated or moved by constants.
struct DistanceTerm {
  const Term* call;  // Of the distance's routine.
  bool rises;        // As rows get farther.
};

// Nothing if it is of no distance. It may be one that no search measures.
Result<std::optional<DistanceTerm>> AsDistance(TableQuery& table, const Term& term);

struct NearestPlan {
  DistanceTerm order;
  Metric metric;
  std::size_t place;             // Of the engine's column.
  const Term* target;            // What the distances are from,
  const Value* vector;           // and its value.
  const IndexDefinition* index;  // Whose graph is walked. It may be null even so.
  SearchOptions options;         // But for k.
};

// For the first key of the request's order.
Result<std::optional<NearestPlan>> PlanNearest(TableQuery& table);

// Whether the rows that pass it are just the nearest ones, and all have a distance.
Result<bool> BoundsDistance(TableQuery& table, const NearestPlan& plan, const Term& condition);

}  // namespace winnow::pg::run
