// What every door asks of one table.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "expr/expression.h"
#include "table/schema.h"
#include "winnow/options.h"

namespace winnow {

// Keeps the options.k nearest of the rows that have a vector and pass the rest of the query.
struct KnnClause {
  std::size_t column;  // In the schema. It has an index.
  std::vector<float> vector;
  SearchOptions options;
  // What DistanceInput() adds to a distance, as a float, for doors that define it otherwise.
  float distance_offset = 0;
};

// Over all the rows that are kept. NULLs are left out, and all but the counts are NULL of nothing.
struct Aggregate {
  enum class Kind : std::uint8_t { kCountRows, kCount, kSum, kAverage, kMin, kMax };

  Kind kind;
  Expression argument;  // Sums and averages take numbers. Not used by kCountRows.

  // A sum of integers is an integer, and an error if that overflows. Other sums are doubles.
  [[nodiscard]] Type type() const;
};

// Strings order by their bytes, and JSON, sets and vectors cannot be ordered.
struct SortKey {
  Expression value;
  bool descending = false;
  bool nulls_first = true;
};

// In its expressions, an input is the column at that place in the schema, or DistanceInput(). But
// where there are aggregates, there is one row, and the inputs of `outputs` are the aggregates.
struct Query {
  std::optional<Expression> filter;        // A bool. It may use the distance.
  std::optional<std::vector<Value>> keys;  // Only rows with these, which are of the key's type.
  std::optional<KnnClause> knn;
  std::vector<Aggregate> aggregates;
  // Ties break by key, so with no order rows come by key. With `knn` and no order, nearest first.
  std::vector<SortKey> order;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
  std::vector<Expression> outputs;
};

// A float: the row's distance from the vector of the query's KnnClause.
inline Expression DistanceInput(const Schema& schema) {
  return Expression::Input(schema.columns.size(), Type::kFloat);
}

}  // namespace winnow
