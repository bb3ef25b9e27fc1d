#pragma once

#include "vector/graph.h"
#include "vector/node_metric.h"

namespace winnow {

// Adds edges until every node can be reached from node 0. Thinning can take a node's last edge in:
// outliers and near copies lose theirs most often. It costs a short walk for each such node.
void LinkUnreachable(const NodeMetric& metric, Graph& graph);

}  // namespace winnow
