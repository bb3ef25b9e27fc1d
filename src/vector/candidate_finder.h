#pragma once

#include <span>
#include <vector>

#include "vector/code_query.h"
#include "vector/walk_supply.h"

namespace winnow {

// Walks a graph for the nodes whose codes score best for a query. One for each thread. Results are
// best first, and valid until the next call.
class CandidateFinder {
 public:
  struct Search {
    const StoredCodes& codes;
    const NodeMap& map;
    const StoredGraph& graph;
    const RecordScorer& query;
    ReadStream& reads;
    SearchWork& work;
  };

  // The best that a walk with a beam of `width` comes across: up to max(width, count), and at least
  // min(width, nodes).
  Result<std::span<const ScoredNode>> Walk(const Search& search, std::size_t width,
                                           std::size_t count);
  // Takes the last walk further. `width` is at most the number that it could give.
  Result<std::span<const ScoredNode>> Widen(const Search& search, std::size_t width);

 private:
  Result<void> Descend(const Search& search, WalkSupply& supply);
  Result<std::span<const ScoredNode>> Run(const Search& search, WalkSupply& supply);

  Walker walker_;
  std::vector<float> scores_;
};

}  // namespace winnow
