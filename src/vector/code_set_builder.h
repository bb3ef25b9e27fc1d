#pragma once

#include <functional>

#include "vector/code_set.h"
#include "vector/codebook_choice.h"
#include "winnow/import.h"

namespace winnow {

// A row's code, where it has been computed before. The pointers are null if not.
struct KnownCode {
  const std::byte* record = nullptr;
  const CodeBounds* bounds = nullptr;
  float squared_norm = 0;
};
// Under a codebook that does not hold floats.
using FindCode = std::function<KnownCode(const Codebook& codebook, std::uint32_t row)>;

// Encodes a column, which must have vectors. `find_code` may be empty. The result does not depend
// on the number of threads.
Result<CodeSet> BuildCodeSet(const VectorScan& column, const CodebookRequest& request,
                             const FindCode& find_code, ThreadPool& pool, const Progress& progress);

}  // namespace winnow
