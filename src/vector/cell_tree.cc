#include "vector/cell_tree.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/random.h"

namespace winnow {
namespace {

constexpr std::size_t kRootPivots = 32;
constexpr std::size_t kPivotsMax = 16;
constexpr std::size_t kLeafNodesMax = 31;
constexpr std::size_t kNodesPerPivotMin = 16;
constexpr std::size_t kSamplePerPivot = 48;
constexpr std::size_t kMedoidVotersMax = 64;
// Reached only by data that will not split evenly. What is left over is found through the graph.
constexpr std::size_t kDepthMax = 12;

using Nodes = std::vector<std::uint32_t>;

// k-means++: each pivot is drawn in proportion to its squared distance from those before, so that
// a cluster without one is very likely to get the next. Returns each pivot's share of `sample`,
// with the pivot first. There are fewer than `count` if the sample runs out of different codes.
std::vector<Nodes> SeedGroups(const Nodes& sample, std::size_t count, NodeScorer& scorer,
                              Random& random) {
  std::vector<float> nearest(sample.size(), std::numeric_limits<float>::infinity());
  std::vector<float> distances(RoundUp(sample.size(), kScoreGroup));
  std::vector<std::size_t> owner(sample.size());
  std::vector<Nodes> groups;
  for (std::size_t pick = random.Below(sample.size()); groups.size() < count;) {
    scorer.From(sample[pick]);
    scorer.To(sample, distances.data());
    distances[pick] = 0;
    double total = 0;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (distances[i] < nearest[i]) owner[i] = groups.size();
      nearest[i] = std::min(nearest[i], distances[i]);
      total += nearest[i];
    }
    groups.push_back({sample[pick]});
    if (total == 0) break;
    double left = random.Uniform() * total;
    for (std::size_t i = 0; i < sample.size() && left >= 0; ++i) {
      if (nearest[i] > 0) pick = i;
      left -= nearest[i];
    }
  }
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (sample[i] != groups[owner[i]].front()) groups[owner[i]].push_back(sample[i]);
  }
  return groups;
}

// The member that is nearest to the others. Seeds lean towards outliers, which route badly.
std::uint32_t Medoid(const Nodes& group, NodeScorer& scorer, Random& random) {
  std::vector<double> totals(group.size());
  std::vector<float> distances(RoundUp(group.size(), kScoreGroup));
  for (const std::uint32_t voter : random.SampleEvenly(group.size(), kMedoidVotersMax)) {
    scorer.From(group[voter]);
    scorer.To(group, distances.data());
    // A node's distance to itself says nothing of its place, and would favour the voters.
    distances[voter] = std::accumulate(distances.data(), distances.data() + group.size(), 0.0F) /
                       static_cast<float>(group.size());
    for (std::size_t i = 0; i < group.size(); ++i) totals[i] += distances[i];
  }
  return group[static_cast<std::size_t>(std::min_element(totals.begin(), totals.end()) -
                                        totals.begin())];
}

Nodes ChoosePivots(std::span<const std::uint32_t> nodes, std::size_t count, NodeScorer& scorer) {
  Random random(nodes.front());
  Nodes sample = random.SampleEvenly(nodes.size(), count * kSamplePerPivot);
  for (std::uint32_t& node : sample) node = nodes[node];
  Nodes pivots;
  for (const Nodes& group : SeedGroups(sample, count, scorer, random)) {
    pivots.push_back(Medoid(group, scorer, random));
  }
  return pivots;
}

// Puts the pivots at the front of `nodes`, and the rest in groups by their nearest pivot. Returns
// the groups' sizes, or nothing if the nodes cannot be told apart.
std::vector<std::uint32_t> Split(const NodeMetric& metric, std::span<std::uint32_t> nodes,
                                 std::size_t pivots_max, const Nodes& more_pivots,
                                 ThreadPool& pool) {
  NodeScorer scorer(metric);
  Nodes pivots =
      ChoosePivots(nodes, std::min(nodes.size() / kNodesPerPivotMin, pivots_max), scorer);
  for (const std::uint32_t node : more_pivots) {
    if (std::ranges::count(pivots, node) == 0) pivots.push_back(node);
  }
  if (pivots.size() < 2) return {};

  const Nodes members(nodes.begin(), nodes.end());
  std::vector<std::size_t> owner(members.size());
  pool.ForEach(members.size(), 1024, [&](ThreadPool::Chunk chunk) {
    NodeScorer from(metric);
    std::vector<float> distances(RoundUp(pivots.size(), kScoreGroup));
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      if (std::find(pivots.begin(), pivots.end(), members[i]) != pivots.end()) {
        owner[i] = pivots.size();
        continue;
      }
      from.From(members[i]);
      from.To(pivots, distances.data());
      const float* first = distances.data();
      owner[i] = static_cast<std::size_t>(std::min_element(first, first + pivots.size()) - first);
    }
  });

  std::vector<std::uint32_t> sizes(pivots.size() + 1);
  for (const std::size_t pivot : owner) ++sizes[pivot];
  sizes.pop_back();
  std::vector<std::size_t> next(pivots.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), next.begin(), pivots.size());
  std::copy(pivots.begin(), pivots.end(), nodes.begin());
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (owner[i] != pivots.size()) nodes[next[owner[i]]++] = members[i];
  }
  return sizes;
}

}  // namespace

CellTree BuildCellTree(const NodeMetric& metric, ThreadPool& pool) {
  CellTree tree;
  tree.order.resize(metric.codes().nodes());
  std::iota(tree.order.begin(), tree.order.end(), 0);
  // Until its level is split, a cell spans all of the nodes below it.
  tree.cells.push_back({0, static_cast<std::uint32_t>(tree.order.size()), 0});

  for (std::size_t depth = 0, level = 0; level < tree.cells.size(); ++depth) {
    std::vector<std::vector<std::uint32_t>> sizes(tree.cells.size() - level);
    pool.ForEach(depth == 0 ? 0 : sizes.size(), 1, [&](ThreadPool::Chunk chunk) {
      const Cell cell = tree.cells[level + chunk.begin];
      if (cell.count <= kLeafNodesMax || depth == kDepthMax) return;
      ThreadPool in_line(1);
      sizes[chunk.begin] =
          Split(metric, {&tree.order[cell.first], cell.count}, kPivotsMax, {}, in_line);
    });
    if (depth == 0 && tree.order.size() > kLeafNodesMax) {
      // Every search scores the root's pivots.
      sizes[0] = Split(metric, tree.order, kRootPivots, metric.ListGiants(kRootPivots), pool);
    }

    for (const std::vector<std::uint32_t>& groups : sizes) {
      Cell& cell = tree.cells[level++];
      if (groups.empty()) {
        cell.count = std::min<std::uint32_t>(cell.count, kLeafNodesMax);
        continue;
      }
      cell.count = static_cast<std::uint32_t>(groups.size());
      cell.children = static_cast<std::uint32_t>(tree.cells.size());
      std::uint32_t first = cell.first + cell.count;
      for (const std::uint32_t size : groups) {
        tree.cells.push_back({first, size, 0});
        first += size;
      }
    }
  }
  return tree;
}

}  // namespace winnow
