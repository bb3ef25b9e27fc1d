// From the clauses of a statement to a Query.
#pragma once

#include <vector>

#include "sql/binder.h"

namespace winnow::sql {

struct BoundSelect {
  Query query;
  // A whole JSON column is a string here, and JSON in the query. As JSON, "a" would show as a.
  std::vector<ResultColumn> columns;
  std::uint64_t time_ms_max = 0;  // 0: no limit.
  std::size_t threads_max = 0;
  bool wants_total = false;   // The matches are to be counted, even past the limit.
  bool defers_total = false;  // They are to be counted if SHOW META asks.
  bool k_is_lowered = false;  // To what the limit needs, so more rows may be among the k.
  // Their queries say what to do with the rows of `query`, but not which those are.
  std::vector<BoundSelect> facets;
};

// `table` is null if there is no FROM.
Result<BoundSelect> BindSelect(const Context& context, const Select& select,
                               const TableView* table);
// It needs no parameters. A column whose type depends on one may be of Type::kNull.
Result<std::vector<ResultColumn>> DescribeSelect(const Context& context, const Select& select,
                                                 const TableView* table);

// For UPDATE and DELETE, which have no default limit. It sets the binder's scope.
Result<BoundSelect> BindSelection(Binder& binder, const Selection& rows, const TableView& table);

}  // namespace winnow::sql
