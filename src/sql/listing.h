// A small result that is made in memory.
#pragma once

#include <memory>
#include <vector>

#include "expr/expression.h"
#include "sql/session.h"
#include "table/schema.h"

namespace winnow::sql {

struct Listing {
  std::vector<ResultColumn> columns;
  std::vector<Row> rows;  // Each value is NULL or of its column's type.
};

// Keeps the rows for which `condition` is true. Its inputs are the columns.
Result<void> Filter(Listing& listing, const Expression& condition);

std::unique_ptr<RowStream> StreamOf(Listing listing);

}  // namespace winnow::sql
