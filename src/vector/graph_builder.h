#pragma once

#include <cstddef>

#include "base/thread_pool.h"
#include "vector/code_set.h"
#include "vector/graph.h"
#include "winnow/import.h"

namespace winnow {

struct GraphShape {
  std::size_t degree;      // The most edges that a node has.
  std::size_t beam_width;  // Of the walk that finds a new node's neighbours.
};

// Builds on the codes alone. The result does not depend on the number of threads.
Graph BuildGraph(const CodeSet& codes, GraphShape shape, ThreadPool& pool,
                 const Progress& progress);

}  // namespace winnow
