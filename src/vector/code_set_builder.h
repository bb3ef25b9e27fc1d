#pragma once

#include <memory>

#include "vector/code_set.h"
#include "vector/vector_column.h"
#include "winnow/import.h"

namespace winnow {

// Encodes a column, which must have rows. `current` is as for ChooseCodebook(). The result does not
// depend on the number of threads.
Result<CodeSet> BuildCodeSet(const VectorColumn& column, Metric metric, Quantization quantization,
                             std::shared_ptr<const Codebook> current, ThreadPool& pool,
                             const Progress& progress);

}  // namespace winnow
