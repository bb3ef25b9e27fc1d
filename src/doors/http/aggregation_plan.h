// A search's "aggs". Those that group are FACETs of its SELECT, and the rest are the columns of a
// second one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "doors/http/hit_writer.h"
#include "doors/http/sql_text.h"

namespace winnow::http {

struct Summary {
  struct Range {
    std::optional<Json> from;
    std::optional<Json> to;
  };

  std::string name;
  std::vector<Range> ranges;  // A column counts each. If there are none, one column is its value.
  bool is_keyed = false;
};

struct AggregationPlan {
  Sql facets;
  std::vector<BucketLayout> buckets;  // For each of those.
  Sql columns;
  std::vector<Summary> summaries;
};

Result<AggregationPlan> PlanAggregations(const Json& given, const Operands& operands);

// From the one row of the second SELECT, as members of an object.
void WriteSummaries(std::span<const Summary> summaries, std::span<const Value> row,
                    JsonWriter& json);

}  // namespace winnow::http
