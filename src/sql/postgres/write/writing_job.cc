#include "sql/postgres/write/writing_job.h"

namespace winnow::pg {

void WritingJob::Take(std::vector<Row> batch, bool is_last) {
  batch_ = std::move(batch);
  next_ = 0;
  is_last_ = is_last;
}

bool WritingJob::has_writes() const {
  return next_ < batch_.size() || (is_last_ && !foreign_keys_.is_settled());
}

Result<Job::Need> WritingJob::Advance(RowBatch& rows) {
  rows = {};
  WINNOW_TRY(context_.for_queries().stop.Check());
  if (target_ == nullptr) return Need::kWrite;
  if (!std::exchange(has_begun_, true)) WINNOW_TRY(Begin());
  if (context_.transaction().should_spill()) return Need::kWait;
  if (!has_writes() && !is_last_) {
    WINNOW_ASSIGN(const Need need, Fetch());
    if (need != Need::kTurn) return need;
  }
  return has_writes() ? Need::kWrite : is_last_ ? Need::kNothing : Need::kTurn;
}

Result<void> WritingJob::Step() {
  if (next_ == batch_.size()) return foreign_keys_.Step();
  WINNOW_TRY(WriteRow(batch_[next_], next_));
  ++next_;
  return {};
}

// A failure would undo the steps before it, whose values have been moved away. So a step that meets
// a lock is put off to the next call, where it is the first.
Result<void> WritingJob::Write() {
  constexpr std::size_t kStepsMax = 512;
  if (target_ == nullptr) {
    WINNOW_ASSIGN(definition_, Refresh(definition_));
    WINNOW_ASSIGN(target_, foreign_keys_.Open(definition_));
    return {};
  }
  const Transaction& transaction = context_.transaction();
  for (std::size_t steps = 0; steps < kStepsMax && has_writes(); ++steps) {
    Result<void> stepped = Step();
    if (!stepped) return steps > 0 && transaction.met_lock() ? Result<void>() : stepped;
    if (transaction.should_spill()) break;
  }
  return {};
}

Result<void> WritingJob::FillDefaults(Row& values, const ColumnSet& given) {
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (given[column]) continue;
    WINNOW_ASSIGN(values[column], target_->DefaultOf(column));
  }
  return {};
}

}  // namespace winnow::pg
