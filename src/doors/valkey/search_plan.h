#pragma once

#include "doors/valkey/search_options.h"
#include "doors/valkey/shared.h"
#include "query/query.h"

namespace winnow::valkey {

// Which rows a query keeps, as the engine is asked for them.
struct SearchPlan {
  static Result<SearchPlan> Of(const ParsedQuery& parsed, const keyspace::Index& index,
                               const QueryOptions& options);

  // A double. It is 0 unless the query has words.
  [[nodiscard]] Result<Expression> Score() const;
  // Null if there is none of that name.
  [[nodiscard]] const Expression* FindDistance(std::string_view name) const;
  void Count(SearchCounters& counters) const;

  Query query;
  std::vector<std::pair<std::string, Expression>> distances;  // By their aliases.
  double score_factor = 1;
};

// Adds a condition to a filter.
Result<void> Require(Expression condition, std::optional<Expression>& filter);
Result<Expression> ConditionOfRange(const QueryNode& range);
// As Valkey prints it.
std::string DistanceText(double distance);

}  // namespace winnow::valkey
