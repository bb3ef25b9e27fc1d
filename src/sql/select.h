// SELECT and EXPLAIN ANALYZE.
#pragma once

#include <memory>
#include <vector>

#include "sql/context.h"

namespace winnow::sql {

// If it reads a stored table, the statement goes on until its stream is destroyed, which ends it.
Result<std::unique_ptr<RowStream>> RunSelect(const Context& context, const Select& select);
Result<std::vector<ResultColumn>> ColumnsOf(const Context& context, const Select& select);

}  // namespace winnow::sql
