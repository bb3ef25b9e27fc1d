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

  // The best that a walk comes across. It has `count` of them, if it saw as many.
  Result<std::span<const ScoredNode>> Walk(const Search& search, const Reach& reach,
                                           std::size_t count);
  // Takes the last walk further. Reach::least is at most the `count` that it had.
  Result<std::span<const ScoredNode>> Widen(const Search& search, const Reach& reach);
  // Whether the last walk was stopped by Reach::most.
  [[nodiscard]] bool WasCutShort() const { return walker_.IsCutShort(); }

 private:
  Result<void> Descend(const Search& search, WalkSupply& supply);
  Result<std::span<const ScoredNode>> Run(const Search& search, WalkSupply& supply);

  Walker walker_;
  std::vector<float> scores_;
  std::vector<Cell> path_;
};

}  // namespace winnow
