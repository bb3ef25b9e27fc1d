#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vector/codebook.h"
#include "vector/vector_scan.h"

namespace winnow {

// Judges codebooks by how well they rank the true neighbours of a few rows.
//
// The neighbours are found among up to 250,000 rows, not in a small sample, since what matters is
// whether codes can tell apart rows as close together as the real ones are.
class RecallProbe {
 public:
  // `rows` are the distinct rows of `column`, which must outlive the probe, as must `pool`.
  static Result<RecallProbe> Make(const VectorScan& column, std::span<const std::uint32_t> rows,
                                  Metric metric, ThreadPool& pool);

  // The rows that serve as queries, ascending. A codebook must not be learned from them.
  [[nodiscard]] std::span<const std::uint32_t> query_rows() const { return query_rows_; }
  [[nodiscard]] std::span<const float* const> queries() const { return queries_; }
  [[nodiscard]] std::size_t bytes() const { return copies_.bytes(); }

  // The share of each query's ten nearest rows that the codes place among their first twenty.
  [[nodiscard]] double Recall(const Codebook& codebook) const;

 private:
  explicit RecallProbe(ThreadPool& pool) : pool_(&pool) {}

  struct Neighborhood {  // Nearest first.
    std::vector<const float*> vectors;
    std::vector<float> distances;
  };

  ThreadPool* pool_;
  Arena copies_;
  std::vector<std::uint32_t> query_rows_;
  std::vector<const float*> queries_;
  std::vector<Neighborhood> neighborhoods_;
};

}  // namespace winnow
