#pragma once

#include <span>

#include "query/query.h"

namespace winnow {

// The exact distance of a row's vector in an indexed column from `vector`, as a KnnClause with that
// offset would give it. It reads the raw vector of each row that it is computed for.
Result<Expression> DistanceOf(const Schema& schema, std::size_t column,
                              std::span<const float> vector, float offset);

}  // namespace winnow
