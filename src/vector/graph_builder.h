#pragma once

#include <cstddef>
#include <vector>

#include "base/thread_pool.h"
#include "vector/code_set.h"
#include "vector/graph.h"
#include "winnow/import.h"

namespace winnow {

struct GraphShape {
  std::size_t degree;  // The most edges that a node has.
  std::size_t effort;  // As HNSW's ef_construction.
};

// A graph of the same degree over many of the same vectors, whose edges are to be kept.
struct GraphSeed {
  const Graph* graph = nullptr;      // Null: there is none.
  std::vector<std::uint32_t> nodes;  // The new number of each of its nodes, or CodeSet::kNoNode.
};

// Builds on the codes alone. The result does not depend on the number of threads. It fails only if
// the pool is stopped.
Result<Graph> BuildGraph(const CodeSet& codes, GraphShape shape, const GraphSeed& seed,
                         ThreadPool& pool, const Progress& progress);

}  // namespace winnow
