#pragma once

#include <span>
#include <vector>

#include "expr/evaluator.h"
#include "query/query.h"

namespace winnow {

// Computes aggregates over batch after batch, and then serves as the one row that they make.
class Aggregator final : public Inputs {
 public:
  // `aggregates` must outlive it.
  explicit Aggregator(std::span<const Aggregate> aggregates);

  // Whether Count() can stand in for Add().
  [[nodiscard]] bool only_counts_rows() const;
  void Count(std::uint64_t rows);
  Result<void> Add(Inputs& rows);

  [[nodiscard]] std::size_t rows() const override { return 1; }
  Result<const Batch*> Get(std::size_t input) override;

 private:
  __extension__ using Wide = __int128;

  struct State {
    const Aggregate* aggregate;
    Evaluator argument;
    std::uint64_t count = 0;
    Wide integer_sum = 0;
    // With the error of each addition carried along, so that the order of rows hardly matters.
    double sum = 0;
    double error = 0;
    Value best = {};
    Batch result = {};
  };

  static void AddToSum(const Batch& values, State& state);
  static void AddToBest(const Batch& values, State& state);
  static Result<Value> Finish(const State& state);

  std::vector<State> states_;
};

}  // namespace winnow
