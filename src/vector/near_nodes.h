// Finds each node's near nodes with no graph, by matrix products.
//
// A sample of the nodes are *leaders*. Every node lives in the groups of its few nearest leaders,
// and looks for neighbours in the groups of many more. Finding a node's nearest leaders is the same
// problem on fewer nodes, so leaders have leaders in turn, until they are few enough to scan.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/thread_pool.h"
#include "vector/node_metric.h"
#include "vector/scored_node.h"
#include "winnow/import.h"

namespace winnow {

struct NearNodesRequest {
  std::span<const std::uint32_t> nodes;  // Whose neighbours are wanted, ascending.
  std::size_t count;                     // For each. One more may come from each group.
  std::size_t probes;                    // The most groups that each looks in.
};

// Takes a node's neighbours, nearest first and without itself, on that thread of the pool.
using TakeNeighbors =
    std::function<void(std::size_t thread, std::uint32_t node, std::span<const ScoredNode>)>;

// What is found does not depend on the number of threads. It fails only if the pool is stopped.
Result<void> FindNearNodes(const NodeMetric& metric, const NearNodesRequest& request,
                           ThreadPool& pool, const Progress& progress, const TakeNeighbors& take);

}  // namespace winnow
