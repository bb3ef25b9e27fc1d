// A search's JSON, as statements.
#pragma once

#include <string>
#include <vector>

#include "doors/http/aggregation_plan.h"
#include "doors/http/hit_writer.h"
#include "doors/http/sql_text.h"

namespace winnow::http {

struct TableColumns {
  std::vector<std::string> stored;  // But for the key.
  std::vector<std::string> fields;  // Those of them that are searched as text.
};

struct SearchPlan {
  std::string table;  // Quoted.
  // It was planned without the table's columns, and has to be planned again with them.
  bool needs_columns = false;

  Sql select;
  HitLayout layout;
  // Any further columns are those of a *, which go to the start of _source.
  std::size_t columns_before_star = 0;
  std::vector<BucketLayout> buckets;

  Sql summarize;  // Empty if there are no summaries.
  std::vector<Summary> summaries;
  std::string warning;
};

// `columns` may be null.
Result<SearchPlan> PlanSearch(const Json& request, const TableColumns* columns);

}  // namespace winnow::http
