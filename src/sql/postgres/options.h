// The options of COPY and of EXPLAIN.
#pragma once

#include <span>

#include "sql/postgres/session.h"
#include "sql/postgres/syntax/tree.h"

namespace winnow::pg {

Result<CopyFormat> FormatOf(const CopyStatement& copy, std::span<const OutputColumn> columns);

// Whether it asks for ANALYZE.
Result<bool> Analyzes(const ExplainStatement& explain);

}  // namespace winnow::pg
