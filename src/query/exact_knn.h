// The true nearest rows.
#pragma once

#include <span>
#include <vector>

#include "query/rescorer.h"
#include "vector/code_query.h"
#include "vector/scored_node.h"

namespace winnow {

// Reads every raw vector: the plain twin of ExactKnn.
Result<void> ScanVectors(const Snapshot& table, std::span<const float> query, NearestRows& nearest,
                         SearchWork& work);

// Gives what ScanVectors() does, ties included, but scans the codes, and reads a raw vector only
// where a hard lower bound on its distance cannot rule it out. One for each thread.
class ExactKnn {
 public:
  // `table` must outlive this object.
  explicit ExactKnn(const Snapshot& table) : table_(table) {}

  Result<void> Run(std::span<const float> query, std::size_t k, NearestRows& nearest,
                   SearchWork& work);

 private:
  void ComputeBounds(const CodeSet& codes, std::size_t seeds);
  Result<void> SearchSegment(std::uint32_t segment, const DistanceFrom& query, std::size_t k,
                             NearestRows& nearest, SearchWork& work);
  Result<void> Rescore(std::uint32_t segment, std::span<const ScoredNode> nodes,
                       const DistanceFrom& query, NearestRows& nearest, SearchWork& work);

  const Snapshot& table_;
  CodeQuery code_query_;
  Rescorer rescorer_;
  Buffer<float> bounds_;     // For each node of a segment.
  TopK<ScoredNode> lowest_;  // Of those bounds.
  std::vector<ScoredNode> survivors_;
  std::vector<Candidate> batch_;
};

}  // namespace winnow
