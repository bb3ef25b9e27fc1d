// Writes to the rows that a query finds. They are for use within Transaction::Run().
//
// `selection` has no outputs, grouping or fusion. Its rows are locked and then tested again, so a
// row that another transaction changed meanwhile is judged by its new values.
#pragma once

#include <functional>
#include <vector>

#include "query/cursor.h"
#include "store/transaction.h"

namespace winnow {

struct ComputedAssignment {
  std::size_t column;  // In the schema. It may be the key.
  Expression value;    // Of the row as it was.
};

// Makes a computed value into one of the column's type, by the rules of the door's dialect.
using Conversion = std::function<Result<Value>(const Column& column, Value value)>;

using VisitRow = std::function<Result<void>(const RowBatch& rows, std::size_t i)>;

// The columns that `visit` gets are the key, and then `outputs`.
Result<void> ForEachLockedRow(Transaction& transaction, const Table& table, Query selection,
                              std::vector<Expression> outputs, const QueryContext& context,
                              const VisitRow& visit);

// These two return a row count.
Result<std::uint64_t> UpdateWhere(Transaction& transaction, const Table& table, Query selection,
                                  const std::vector<ComputedAssignment>& assignments,
                                  const Conversion& convert, const QueryContext& context);
Result<std::uint64_t> DeleteWhere(Transaction& transaction, const Table& table, Query selection,
                                  const QueryContext& context);

}  // namespace winnow
