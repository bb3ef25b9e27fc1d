#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "vector/node_metric.h"
#include "vector/scored_node.h"

namespace winnow {

// Finds the members of a group that are near to each of many nodes, by a matrix product on records
// that stay in the cache. One for each thread.
class GroupScorer {
 public:
  static constexpr std::size_t kMembersMax = 2048;

  // Members are dealt round into this many hands, and the nearest of each is picked. That takes no
  // branch, and gets most of the nearest few. A small group repeats some.
  static constexpr std::size_t kHands = 8;
  using Picks = std::array<ScoredNode, kHands>;

  explicit GroupScorer(const NodeMetric& metric);

  // From 1 to kMembersMax nodes.
  void SetGroup(std::span<const std::uint32_t> members);
  // Measures from 1 to kTableRows nodes to every member.
  void Score(std::span<const std::uint32_t> nodes);
  // For one of those nodes, by its place. Distances keep 12 bits.
  void Pick(std::size_t place, Picks& picks) const;

 private:
  const NodeMetric& metric_;
  std::vector<NodeScorer> from_;
  // These four are padded to whole rounds.
  std::vector<std::uint32_t> members_;
  std::vector<float> squared_norms_;
  std::vector<float> squared_errors_;
  std::vector<float> stretches_;
  std::vector<float> scores_;
};

}  // namespace winnow
