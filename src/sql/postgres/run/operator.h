// The stages of a running query, and what they are written with.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "expr/evaluator.h"
#include "sql/postgres/run/execution.h"
#include "sql/postgres/types/datum.h"

namespace winnow::pg::run {

// An operator that makes its own batches keeps to about these.
inline constexpr std::size_t kStepRows = 1024;
inline constexpr std::size_t kStepBytes = std::size_t{256} << 10;

inline constexpr std::uint64_t kAllRows = std::numeric_limits<std::uint64_t>::max();

class Operator {
 public:
  Operator(SharedScope scope, std::vector<Slot> layout)
      : scope_(std::move(scope)), layout_(std::move(layout)) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  // The slot of each column.
  [[nodiscard]] const std::vector<Slot>& layout() const { return layout_; }
  // As Cursor::Next(), but it may be called again after its end.
  Result<bool> Next(RowBatch& rows);
  // Only while the statement is being explained.
  [[nodiscard]] Explanation Explain() const;

 protected:
  [[nodiscard]] const SharedScope& scope() const { return scope_; }
  [[nodiscard]] Execution& execution() const { return scope_->execution(); }
  [[nodiscard]] const StopSignal& stop() const { return execution().queries().stop; }

 private:
  // `rows` is empty. It is not called after it has given false.
  virtual Result<bool> Step(RowBatch& rows) = 0;
  [[nodiscard]] virtual Explanation Describe(const Explainer& explainer) const = 0;

  SharedScope scope_;
  std::vector<Slot> layout_;
  std::uint64_t rows_given_ = 0;
  bool has_ended_ = false;
};

using OwnedOperator = std::unique_ptr<Operator>;

class BatchInputs final : public Inputs {
 public:
  BatchInputs(const RowBatch& rows, const StopSignal& stop) : rows_(rows), stop_(stop) {}

  [[nodiscard]] std::size_t rows() const override { return rows_.rows; }
  Result<const Batch*> Get(std::size_t input) override { return rows_.columns[input]; }
  [[nodiscard]] Result<void> CheckStop() const override { return stop_.Check(); }

 private:
  const RowBatch& rows_;
  const StopSignal& stop_;
};

// Expressions over the columns of a batch.
class Evaluators {
 public:
  explicit Evaluators(std::vector<Expression> expressions = {});

  [[nodiscard]] bool empty() const { return expressions_.empty(); }
  // `rows` is not empty. The values are valid until the next call, and while `rows` is.
  Result<void> Evaluate(const RowBatch& rows, const StopSignal& stop, RowBatch& values);

 private:
  std::vector<Expression> expressions_;
  std::vector<Evaluator> evaluators_;
};

// In a list of places, a row of NULLs.
inline constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

// Makes batches of chosen rows, whose bytes point where those of the source do.
class Gatherer {
 public:
  // Adds the columns to `rows`. They are valid until the next call.
  void Gather(std::span<const Batch* const> from, std::span<const std::uint32_t> places,
              RowBatch& rows);
  void GatherRange(std::span<const Batch* const> from, std::size_t begin, std::size_t end,
                   RowBatch& rows);
  // `places` ascend. If they are all of `from`, it gives that as it is.
  void Keep(const RowBatch& from, std::span<const std::uint32_t> places, RowBatch& rows);

 private:
  std::vector<Batch> columns_;
  std::vector<std::uint32_t> range_;
};

// Makes batches of values.
class BatchMaker {
 public:
  BatchMaker(const Execution& execution, std::span<const Slot> layout);

  void Clear();
  // Each column must get the same number of values. Only Copy() takes over their bytes.
  void Point(std::size_t column, const Datum& value);
  void Copy(std::size_t column, const Datum& value);
  void EndRow() { ++rows_; }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_full() const { return rows_ >= kStepRows || bytes_ >= kStepBytes; }
  // Adds the columns to `rows`.
  void Give(RowBatch& rows) const;

 private:
  std::vector<Batch> columns_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

void PointAt(const Datum& value, Batch& batch, std::size_t row);
inline bool IsTrueAt(const Batch& truth, std::size_t row) {
  return truth.nulls[row] == 0 && truth.integers[row] != 0;
}
void ListTrueRows(const Batch& truth, std::vector<std::uint32_t>& places);

}  // namespace winnow::pg::run
