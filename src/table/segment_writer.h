// Writing the keys and attributes of a segment.
#pragma once

#include <functional>

#include "table/workshop.h"

namespace winnow {

// Fills the batch with `count` rows of a column, from `first`.
using SupplyColumn = std::function<Result<void>(const Column& column, std::uint32_t first,
                                                std::uint32_t count, Batch& into)>;

// Writes, durably, a segment's columns other than indexed vectors. Its keys must ascend.
Result<Segment> WriteRows(const Workshop& workshop, const Schema& schema, std::uint32_t rows,
                          const SupplyColumn& supply);

}  // namespace winnow
