#pragma once

#include <cstdint>
#include <vector>

#include "base/thread_pool.h"
#include "vector/node_metric.h"

namespace winnow {

// Nodes split among pivots, again and again. It takes the place of HNSW's upper layers: a search
// scans one cell at each level, which is contiguous memory, and starts its walk in a leaf. A query
// goes where the rows like it went, so it finds its cluster however tight and many the clusters
// are.
struct CellTree {
  std::vector<std::uint32_t> order;  // For each new node number, the old one.
  std::vector<Cell> cells;           // In new numbers. A cell comes before its children.
};

CellTree BuildCellTree(const NodeMetric& metric, ThreadPool& pool);

}  // namespace winnow
