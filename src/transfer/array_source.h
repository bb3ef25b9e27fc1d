#pragma once

#include <memory>

#include "transfer/array_header.h"
#include "winnow/import.h"

namespace winnow::transfer {

// An array in column order is turned into rows this much at a time.
inline constexpr std::size_t kTransposeBytes = std::size_t{64} << 20;

// The vectors of the array that follows `header` in `input`. The first axis counts the rows and the
// others make up a vector, so a photo is one; an array with a single axis is a single vector.
Result<std::unique_ptr<VectorSource>> OpenArray(InputStream input, const ArrayHeader& header,
                                                std::size_t transpose_bytes = kTransposeBytes);

}  // namespace winnow::transfer
