#pragma once

#include <span>
#include <vector>

#include "query/effort.h"
#include "vector/candidate_finder.h"
#include "vector/code_scanner.h"

namespace winnow {

// Plans and runs the search of one part: finds the nodes with a matching row whose codes score
// best. One for each thread.
//
// A walk ignores the filter and the deletes, and so keeps the graph's paths whole. If the k-th
// match is the r-th nearest node, it needs the beam that a search for r neighbours would. The
// planner predicts r from a sample, and walks if that is cheaper than scanning the matches' codes.
// Where the beam shows r to be larger, it walks wider or falls back to the scan, whichever then
// costs less.
class PartSearch {
 public:
  struct Request {
    const KnnScope& scope;
    std::uint32_t part;
    const CodeQuery& query;  // Prepared for the part's codebook.
    const Effort& effort;
    // The k-th best score so far in larger parts, or infinity. No worse node is likely to get in.
    float bound;
    // A worse score cannot be a candidate, since larger parts have given enough.
    float worst;
    // The part's size beside the largest one's: a small part will give few of the k.
    double share;
  };

  // Best first, and valid until the next call. Rows that are better scored raw are offered to
  // `nearest` instead.
  Result<std::span<const ScoredNode>> Run(const Request& request, NearestRows& nearest);

 private:
  // Of the matches in a walk's beam.
  struct Harvest {
    std::span<const ScoredNode> nodes;
    std::size_t rank;  // In the beam, of the last node that was needed. 0: it is not there.
  };

  Result<double> EstimateShareMatching(const Request& request);
  // Unset if a scan is the better way.
  Result<std::optional<std::span<const ScoredNode>>> Walk(const Request& request);
  Result<Harvest> Sift(const Request& request, std::span<const ScoredNode> beam, double matching);
  Result<void> SiftSome(const Request& request, std::span<const ScoredNode> nodes);
  // Sets `nodes` to those of `rows`, ascending.
  void ListNodes(const PartVectors& vectors, std::span<const std::uint32_t> rows,
                 std::vector<std::uint32_t>& nodes);
  Result<std::span<const ScoredNode>> ScanSegment(const Request& request, NearestRows& nearest);
  Result<std::span<const ScoredNode>> ScanTail(const Request& request, NearestRows& nearest);

  CandidateFinder finder_;
  CodeScanner scanner_;
  std::vector<ScoredNode> matches_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> copies_;
  std::vector<std::uint32_t> nodes_;
  Bitset marks_;
};

}  // namespace winnow
