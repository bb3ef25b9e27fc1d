// Between a job and a client that takes rows when it likes, and as many as it likes.
#pragma once

#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "sql/postgres/tables/results.h"

namespace winnow::pg {

class RowFeed {
 public:
  explicit RowFeed(std::unique_ptr<Job> job) : job_(std::move(job)) {}

  [[nodiscard]] Job& job() const { return *job_; }
  [[nodiscard]] bool has_rows() const { return taken_ < rows_.rows; }
  // What the job needs, once its rows have been taken.
  [[nodiscard]] Job::Need need() const { return need_; }
  void NoteServed() { need_ = Job::Need::kTurn; }

  Result<void> Advance();
  // Valid until the next call of either.
  RowBatch Take(std::uint64_t rows_max);

 private:
  std::unique_ptr<Job> job_;
  Job::Need need_ = Job::Need::kTurn;
  RowBatch rows_;
  std::size_t taken_ = 0;
  std::vector<Batch> rest_;
};

// Gives rows of text.
std::unique_ptr<Job> ListTexts(std::vector<Row> rows);

// Runs `job` to its end before it gives any row, so that a write is whole however few are taken.
std::unique_ptr<Job> HoldRowsBack(std::unique_ptr<Job> job, const MemoryBudget& memory);

}  // namespace winnow::pg
