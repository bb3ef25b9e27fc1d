#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "vector/codebook.h"
#include "vector/vector_scan.h"

namespace winnow {

struct CodebookRequest {
  Metric metric;
  Quantization quantization;
  // What the table uses so far, the most wanted first. One of them is kept if it fits the rows, so
  // that a query need be prepared only once for many segments.
  std::vector<SharedCodebook> known;
  // For a segment that will soon be merged: judges that fit by a few rows' loss, not by recall.
  bool quick;
  MemoryBudget memory;  // Counts what judging and learning take.
};

// The codebook for `rows`, which are the distinct rows of `column`, ascending. Under
// Quantization::kAuto, a new one is the first that keeps recall on these rows: of 4 bits and then
// of 8, and projected before rotated.
Result<SharedCodebook> ChooseCodebook(const VectorScan& column, std::span<const std::uint32_t> rows,
                                      const CodebookRequest& request, ThreadPool& pool);

}  // namespace winnow
