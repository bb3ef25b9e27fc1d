#pragma once

#include <cstddef>

#include "base/memory_budget.h"
#include "expr/batch.h"

namespace winnow {

// Keeps a cursor's batches short when its rows are wide, so that a door holds little for a slow
// reader, and counts what even a short one takes.
class BatchPace {
 public:
  static constexpr std::size_t kBytes = std::size_t{128} << 10;  // What it aims at.

  explicit BatchPace(MemoryBudget budget)
      : copies_(budget, MemoryUse::kQueries), sending_(std::move(budget), MemoryUse::kQueries) {}

  // For the next batch.
  [[nodiscard]] std::size_t rows() const { return rows_; }
  // Fails if the budget has no room to send its widest row.
  Result<void> Note(const RowBatch& given);

 private:
  std::size_t rows_ = 32;
  Reservation copies_;
  Reservation sending_;
};

}  // namespace winnow
