#include "vector/graph_repair.h"

#include <limits>

#include "vector/walker.h"

namespace winnow {
namespace {

constexpr std::uint32_t kUnreached = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t kBeamWidth = 32;

// Grows a tree of edges from node 0. An edge outside the tree can be replaced at no loss of reach.
class Repair {
 public:
  Repair(const NodeMetric& metric, Graph& graph)
      : codes_(metric.codes()),
        graph_(graph),
        scorer_(metric),
        reached_by_(graph.nodes(), kUnreached) {
    Spread(0, 0);
  }

  void Run() {
    for (std::uint32_t node = 0; node < graph_.nodes(); ++node) {
      if (reached_by_[node] != kUnreached) continue;
      const std::span<const ScoredNode> near = FindNear(node);
      // From a near node with a free slot, or else from one that can spare an edge.
      const auto linked = [&](bool may_replace) {
        return std::any_of(near.begin(), near.end(), [&](ScoredNode found) {
          return TryLink(found.node(), node, may_replace);
        });
      };
      // The newest node of the tree has no edge in it, so that last resort cannot fail.
      if (!linked(false) && !linked(true)) TryLink(reached_.back(), node, true);
    }
  }

 private:
  void Spread(std::uint32_t node, std::uint32_t from) {
    reached_by_[node] = from;
    reached_.push_back(node);
    for (std::size_t next = reached_.size() - 1; next < reached_.size(); ++next) {
      constexpr std::size_t kAhead = 8;
      const auto slots = graph_.Slots(reached_[std::min(next + kAhead, reached_.size() - 1)]);
      Prefetch(slots.data(), slots.size_bytes());
      for (const std::uint32_t neighbor : graph_.Slots(reached_[next])) {
        if (reached_by_[neighbor] != kUnreached) continue;
        reached_by_[neighbor] = reached_[next];
        reached_.push_back(neighbor);
      }
    }
  }

  std::span<const ScoredNode> FindNear(std::uint32_t node) {
    scorer_.From(node);
    walker_.Start(codes_, graph_, Reach::Of(kBeamWidth), kBeamWidth);
    const auto enter = [&](std::uint32_t start) {
      if (reached_by_[start] == kUnreached) return;
      const float distance = scorer_.To(start);
      walker_.Enter(start, &distance, 1);
    };
    enter(0);
    enter(node - 1);  // Near in the cell tree, and reached by now.
    for (const std::uint32_t neighbor : graph_.Neighbors(node)) enter(neighbor);
    SearchWork work;
    walker_.Run([&](auto nodes, float* out) { scorer_.To(nodes, out); }, work);
    return walker_.found();
  }

  bool TryLink(std::uint32_t from, std::uint32_t to, bool may_replace) {
    const std::span<std::uint32_t> slots = graph_.Slots(from);
    std::size_t slot = graph_.Neighbors(from).size();
    if (slot == slots.size()) {
      if (!may_replace) return false;
      while (slot > 0 && reached_by_[slots[slot - 1]] == from) --slot;
      if (slot-- == 0) return false;
    }
    slots[slot] = to;
    Spread(to, from);
    return true;
  }

  const CodeSet& codes_;
  Graph& graph_;
  NodeScorer scorer_;
  Walker walker_;
  std::vector<std::uint32_t> reached_by_;  // For each node, its parent in the tree.
  std::vector<std::uint32_t> reached_;     // In the order that they were.
};

}  // namespace

void LinkUnreachable(const NodeMetric& metric, Graph& graph) { Repair(metric, graph).Run(); }

}  // namespace winnow
