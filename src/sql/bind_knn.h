#pragma once

#include <optional>

#include "sql/binder.h"

namespace winnow::sql {

// knn(column, [k,] vector or key [, {options}])
struct KnnCall {
  KnnClause clause{};  // But for its k.
  std::optional<std::uint64_t> k;
  std::optional<Value> key;  // Of the row whose vector it is, which is to be left out.
  bool prefilter = true;
};

// `table` is where a key's vector is read.
Result<KnnCall> BindKnn(Binder& binder, const Node& node, const TableView& table);

}  // namespace winnow::sql
