// What an operator may let one statement ask for. docs/limits.md lists these by their settings.
#pragma once

#include <chrono>
#include <cstddef>

#include "base/clock.h"
#include "base/result.h"

namespace winnow {

// The first four start at the most that they may be.
struct Limits {
  std::size_t nesting = 200;  // Of an expression or a text query. The stack bounds it.
  // Operators, names and literals that are computed for each row, or the parts of a text query.
  // Each may cost a batch of memory.
  std::size_t terms = 20'000;
  std::size_t dimensions = 32'768;
  std::size_t k = 1'000'000;
  Duration query_time = std::chrono::hours(24);
  std::size_t query_bytes = 0;  // 0: whatever the memory budget has.

  [[nodiscard]] Result<void> CheckDimensions(std::size_t count) const;
  [[nodiscard]] Result<void> CheckK(std::size_t wanted) const;
};

}  // namespace winnow
