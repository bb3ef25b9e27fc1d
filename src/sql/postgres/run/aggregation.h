#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sql/postgres/functions/aggregates.h"
#include "sql/postgres/run/execution.h"

namespace winnow::pg::run {

// Adds the slots that it reads.
void AddSlotsOf(const plan::AggregateCall& call, std::vector<Slot>& slots);

// One aggregate over batches of that layout. It must outlive its accumulators.
class Aggregator {
 public:
  Aggregator(const Execution& execution, const plan::AggregateCall& call,
             std::span<const Slot> layout);

  std::unique_ptr<Accumulator> Start();
  // Whether the row passes its FILTER.
  [[nodiscard]] bool Takes(std::span<const Batch* const> columns, std::size_t row) const;
  Result<void> Add(std::span<const Batch* const> columns, std::size_t row,
                   Accumulator& accumulator);

 private:
  const Execution& execution_;
  const plan::AggregateCall& call_;
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> filter_;
  std::vector<SqlType> types_;
  std::vector<Datum> arguments_;
  Scratch scratch_;
};

}  // namespace winnow::pg::run
