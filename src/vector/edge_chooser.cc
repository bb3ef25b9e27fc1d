#include "vector/edge_chooser.h"

#include <algorithm>
#include <limits>

#include "base/sift.h"

namespace winnow {
namespace {

// A chosen neighbour shadows the candidates that are nearer to it than to the node. Those in no
// shadow are taken first, so that long edges are not crowded out. Any room that is left goes to
// those only just in shadow: within this factor, on squared distances.
constexpr float kAlpha = 1.2F;

}  // namespace

std::span<const std::uint32_t> EdgeChooser::Choose(std::span<const ScoredNode> candidates,
                                                   std::size_t limit) {
  left_ = candidates.size();
  nodes_.resize(left_);
  distances_.resize(left_);
  nearest_chosen_.assign(left_, std::numeric_limits<float>::infinity());
  scores_.resize(RoundUp(left_, kScoreGroup));
  for (std::size_t i = 0; i < left_; ++i) {
    nodes_[i] = candidates[i].node();
    distances_[i] = candidates[i].score();
  }
  chosen_.clear();
  for (std::size_t i = 0; i < left_ && chosen_.size() < limit;) {
    if (nearest_chosen_[i] > distances_[i]) {
      Take(i);
    } else {
      ++i;
    }
  }
  while (left_ > 0 && chosen_.size() < limit) Take(0);
  return chosen_;
}

void EdgeChooser::Take(std::size_t pick) {
  chosen_.push_back(nodes_[pick]);
  const std::size_t farther = left_ - pick - 1;
  std::uint32_t* nodes = &nodes_[pick];
  float* distances = &distances_[pick];
  float* nearest = &nearest_chosen_[pick];
  float* scores = scores_.data();
  if (farther != 0) {
    scorer_.From(nodes[0]);
    scorer_.To(std::span(nodes + 1, farther), scores);
  }
  std::size_t kept = 0;
  ForEachWhere(
      farther, [=](std::size_t i) { return kAlpha * scores[i] >= distances[i + 1]; },
      [&](std::size_t i) {
        nodes[kept] = nodes[i + 1];
        distances[kept] = distances[i + 1];
        nearest[kept++] = std::min(nearest[i + 1], scores[i]);
      });
  left_ = pick + kept;
}

}  // namespace winnow
