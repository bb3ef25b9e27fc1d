#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/nearest_rows.h"

namespace winnow {

struct Candidate {
  std::uint32_t part;
  std::uint32_t node;  // See PartVectors::RowOf. Some row of it matches.
  float estimate;
  float distance;  // Set by rescoring.
};

// Scores raw vectors, and offers their rows to `nearest`. One for each thread.
//
// It sorts candidates by part and row, so that reads go forwards through each file, and asks for a
// batch of vectors at once. The kernel then scores several side by side.
class Rescorer {
 public:
  static constexpr std::size_t kBatchRows = 256;

  // Sets each candidate's distance. If it must wait for the disk, it asks for the `likely` ones
  // too.
  Result<void> Rescore(const KnnScope& scope, std::span<Candidate> candidates, NearestRows& nearest,
                       std::span<const Candidate> likely = {});
  // For rows that match and have a vector.
  static Result<void> ScoreRows(const KnnScope& scope, std::uint32_t part,
                                std::span<const std::uint32_t> rows, NearestRows& nearest);

 private:
  struct Place {
    std::uint64_t part_and_row;
    Candidate* candidate;
  };

  std::vector<Place> places_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> likely_;
};

}  // namespace winnow
