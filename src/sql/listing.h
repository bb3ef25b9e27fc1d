// A small result that is made in memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/query.h"
#include "sql/session.h"
#include "table/schema.h"

namespace winnow::sql {

struct Listing {
  std::vector<ResultColumn> columns;
  std::vector<Row> rows;  // Each value is NULL or of its column's type.
};

// Keeps the rows for which `condition` is true. Its inputs are the columns.
Result<void> Filter(Listing& listing, const Expression& condition);

Result<void> Sort(Listing& listing, std::span<const SortKey> order);
// The value of each of `outputs` for each row.
Result<std::vector<Row>> Project(Listing listing, std::span<const Expression> outputs);
// For binding expressions to its columns. It has no key.
Schema SchemaOf(const Listing& listing);

std::unique_ptr<RowStream> StreamOf(Listing listing);

}  // namespace winnow::sql
