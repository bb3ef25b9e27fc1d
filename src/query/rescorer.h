#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/nearest_rows.h"
#include "vector/distance.h"

namespace winnow {

struct Candidate {
  std::uint32_t segment;  // Its place in the snapshot.
  std::uint32_t node;
  float estimate;
  float distance;  // Set by rescoring.
};

// Scores candidates against their raw vectors. One for each thread.
//
// It sorts them by segment and row, so that reads go forwards through each file, and asks for a
// batch of vectors at once. The kernel then scores several side by side while it prefetches more.
class Rescorer {
 public:
  static constexpr std::size_t kBatchRows = 256;

  // Sets each candidate's distance, and offers its rows to `nearest`.
  Result<void> Rescore(const Snapshot& table, const DistanceFrom& query,
                       std::span<Candidate> candidates, NearestRows& nearest, SearchWork& work);

 private:
  struct Place {
    std::uint64_t segment_and_row;
    Candidate* candidate;
  };

  std::vector<Place> places_;
};

}  // namespace winnow
