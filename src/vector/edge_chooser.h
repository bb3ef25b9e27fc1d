#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vector/node_metric.h"
#include "vector/scored_node.h"

namespace winnow {

// Picks a node's edges so that they lead in different directions. One for each thread.
class EdgeChooser {
 public:
  explicit EdgeChooser(const NodeMetric& metric) : scorer_(metric) {}

  // Up to `limit` of `candidates`, which are sorted by their distance from the node. The result is
  // valid until the next call.
  std::span<const std::uint32_t> Choose(std::span<const ScoredNode> candidates, std::size_t limit);

 private:
  // Chooses that candidate, and drops the farther ones that are deep in its shadow.
  void Take(std::size_t pick);

  NodeScorer scorer_;
  // Of the candidates still in the running.
  std::size_t left_ = 0;
  std::vector<std::uint32_t> nodes_;
  std::vector<float> distances_;
  std::vector<float> nearest_chosen_;
  std::vector<float> scores_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace winnow
