#pragma once

#include <span>
#include <vector>

#include "vector/code_query.h"
#include "vector/walker.h"

namespace winnow {

// Walks a graph for the nodes whose codes score best for a query. One for each thread. Results are
// best first, and valid until the next call.
class CandidateFinder {
 public:
  // The best that a walk with a beam of `width` comes across: up to max(width, count), and at least
  // min(width, nodes).
  std::span<const ScoredNode> Walk(const CodeSet& codes, const Graph& graph,
                                   const RecordScorer& query, std::size_t width, std::size_t count,
                                   SearchWork& work);
  // Takes the last walk further. `width` is at most the number that it could give.
  std::span<const ScoredNode> Widen(const CodeSet& codes, const RecordScorer& query,
                                    std::size_t width, SearchWork& work);

 private:
  void Descend(const CodeSet& codes, const RecordScorer& query, SearchWork& work);

  Walker walker_;
  std::vector<float> scores_;
};

}  // namespace winnow
