// Rewriting parts so that each dimension of a column has its codes. See table/dimensions.h.
#pragma once

#include "table/rewrite.h"

namespace winnow {

// Rewrite(), with a dimension column for each of the commonest dimensions among the inputs.
Result<Rewritten> RewriteByDimension(const Workshop& workshop, const FrozenParts& inputs);

// RewriteBytesPerRow() for that, going by the dimensions that the table's segments have.
std::size_t RewriteByDimensionBytesPerRow(const LiveTable& table);

}  // namespace winnow
