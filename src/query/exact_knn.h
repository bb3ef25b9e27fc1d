// The true nearest rows.
#pragma once

#include <span>
#include <vector>

#include "base/top_k.h"
#include "query/rescorer.h"
#include "vector/code_query.h"
#include "vector/scored_node.h"

namespace winnow {

// Reads the raw vector of every match: the plain twin of ExactKnn.
Result<void> ScanVectors(const KnnScope& scope, NearestRows& nearest);

// Gives what ScanVectors() does, ties included, but scans the codes, and reads a raw vector only
// where a hard lower bound on its distance cannot rule it out. One for each thread.
class ExactKnn {
 public:
  Result<void> Run(const KnnScope& scope, std::size_t k, NearestRows& nearest);

 private:
  // These look only at the nodes in matching_, unless that is unset.
  Result<void> ComputeBounds(const KnnScope& scope, std::uint32_t part, std::size_t seeds);
  Result<void> SearchSegment(const KnnScope& scope, std::uint32_t part, std::size_t k,
                             NearestRows& nearest);
  [[nodiscard]] bool Matches(std::uint32_t node) const {
    return !matching_ || matching_->Contains(node);
  }
  Result<void> Rescore(const KnnScope& scope, std::uint32_t part, std::span<const ScoredNode> nodes,
                       NearestRows& nearest);

  CodeQuery code_query_;
  Rescorer rescorer_;
  std::vector<std::uint32_t> rows_;
  std::optional<Bitset> matching_;
  Buffer<float> bounds_;     // For each node of a segment.
  TopK<ScoredNode> lowest_;  // Of those bounds.
  std::vector<ScoredNode> survivors_;
  std::vector<Candidate> batch_;
};

}  // namespace winnow
