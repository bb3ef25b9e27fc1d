#pragma once

#include <cstddef>
#include <span>

#include "base/result.h"
#include "sql/postgres/functions/routine.h"

namespace winnow::pg {

// The state of one aggregate over one group, from Routine::aggregate. The caller sees to DISTINCT,
// ORDER BY and FILTER.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // One row's arguments. Those aggregates that pass over NULLs do so themselves.
  virtual Result<void> Add(std::span<const Datum> arguments) = 0;
  // Of the rows so far. More may be added afterwards.
  [[nodiscard]] virtual Result<Value> Finish() const = 0;
  // The memory that it holds, roughly.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

}  // namespace winnow::pg
