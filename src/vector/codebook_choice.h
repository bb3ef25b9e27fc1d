#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "vector/codebook.h"
#include "vector/vector_column.h"

namespace winnow {

// The codebook for `rows`, which are the distinct rows of `column`, ascending.
//
// Under Quantization::kAuto it is the smallest that keeps recall on these rows. `current`, which
// may be null, is what the table has used so far; it is kept if it fits them, so that a query need
// be prepared only once for many segments.
Result<std::shared_ptr<const Codebook>> ChooseCodebook(const VectorColumn& column,
                                                       std::span<const std::uint32_t> rows,
                                                       Metric metric, Quantization quantization,
                                                       std::shared_ptr<const Codebook> current,
                                                       ThreadPool& pool);

}  // namespace winnow
