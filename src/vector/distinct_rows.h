#pragma once

#include <cstdint>
#include <vector>

#include "vector/vector_scan.h"

namespace winnow {

// A column's vectors, grouped where identical. Copies would never prune each other in a graph,
// and would fill every beam that came near them, so each group becomes one node.
struct DistinctRows {
  std::vector<std::uint32_t> firsts;  // The first row of each group, ascending.
  // For each row, the next of its group, or 0 after the last.
  std::vector<std::uint32_t> next_copy;
};

Result<DistinctRows> FindDistinctRows(const VectorScan& column, ThreadPool& pool);

}  // namespace winnow
