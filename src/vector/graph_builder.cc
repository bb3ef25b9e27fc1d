// Each node chooses edges among its near nodes, and then gets back some of those that chose it.
// Every step either writes to one node alone or runs on one thread, so there are no locks, and no
// timing can change the result.
#include "vector/graph_builder.h"

#include <algorithm>
#include <cmath>

#include "vector/beam.h"
#include "vector/edge_chooser.h"
#include "vector/graph_repair.h"
#include "vector/near_nodes.h"

namespace winnow {
namespace {

// A node leaves room for the edges that others will give it.
std::size_t ChosenEdgesMax(GraphShape shape) { return shape.degree - shape.degree / 4; }

std::size_t CandidatesFor(GraphShape shape) { return 3 * shape.degree + 4; }

// 32 at the default effort.
std::size_t ProbesFor(GraphShape shape) {
  const auto probes = static_cast<std::size_t>(3.6 * std::sqrt(static_cast<double>(shape.effort)));
  return std::clamp<std::size_t>(probes, 4, 96);
}

// Gives the nodes that keep most of their edges the best of those, and returns the others.
std::vector<std::uint32_t> Plant(const GraphSeed& seed, Graph& chosen) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t old = 0; old < seed.nodes.size(); ++old) {
    if (seed.nodes[old] == CodeSet::kNoNode) continue;
    const std::span<const std::uint32_t> neighbors = seed.graph->Neighbors(old);
    kept.clear();
    for (const std::uint32_t neighbor : neighbors) {
      if (seed.nodes[neighbor] != CodeSet::kNoNode) kept.push_back(seed.nodes[neighbor]);
    }
    if (2 * kept.size() <= neighbors.size()) continue;
    kept.resize(std::min(kept.size(), chosen.degree()));
    chosen.SetNeighbors(seed.nodes[old], kept);
  }
  std::vector<std::uint32_t> others;
  for (std::uint32_t node = 0; node < chosen.nodes(); ++node) {
    if (chosen.Slots(node)[0] == node) others.push_back(node);
  }
  return others;
}

// The pivots of the cell tree that stand for many nodes, those with the most first.
std::vector<std::uint32_t> ListHubs(const CodeSet& codes) {
  constexpr std::uint32_t kNodesPerHubMin = 128;
  constexpr std::size_t kHubsMax = 16384;
  std::vector<std::uint32_t> below(codes.cells.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pivots;
  for (std::size_t at = codes.cells.size(); at-- > 0;) {
    const Cell cell = codes.cells[at];
    below[at] = cell.count;
    for (std::uint32_t i = 0; cell.children != 0 && i < cell.count; ++i) {
      const std::uint32_t size = below[cell.children + i];
      below[at] += size;
      if (at == 0 || size >= kNodesPerHubMin) pivots.emplace_back(size, cell.first + i);
    }
  }
  std::sort(pivots.rbegin(), pivots.rend());
  std::vector<std::uint32_t> hubs(std::min(pivots.size(), kHubsMax));
  for (std::size_t i = 0; i < hubs.size(); ++i) hubs[i] = pivots[i].second;
  return hubs;
}

// Near nodes alone would leave tight clusters as islands. A walk starts from the pivots above it,
// so those get long edges, to pivots of about their own size or more.
void LinkHubs(const NodeMetric& metric, ThreadPool& pool, Graph& graph) {
  constexpr std::size_t kCandidates = 64;
  const std::vector<std::uint32_t> hubs = ListHubs(metric.codes());
  pool.ForEach(hubs.size(), 64, [&](ThreadPool::Chunk chunk) {
    NodeScorer scorer(metric);
    EdgeChooser chooser(metric);
    Beam nearest;
    std::vector<float> distances(RoundUp(hubs.size(), kScoreGroup));
    for (std::size_t hub = chunk.begin; hub < chunk.end; ++hub) {
      const auto peers = std::span(hubs).first(std::min(hubs.size(), 2 * hub + 32));
      scorer.From(hubs[hub]);
      scorer.To(peers, distances.data());
      nearest.Reset(Reach::Of(1), kCandidates);
      for (std::size_t i = 0; i < peers.size(); ++i) {
        const ScoredNode peer(distances[i], peers[i]);
        if (i != hub && distances[i] < nearest.threshold()) nearest.Offer({&peer, 1});
      }
      graph.SetNeighbors(hubs[hub], chooser.Choose(nearest.nodes(), graph.degree() / 4));
    }
  });
}

// Appends the edge, if there is room and it is new.
void AddEdge(Graph& graph, std::uint32_t from, std::uint32_t to) {
  const std::span<std::uint32_t> slots = graph.Slots(from);
  std::uint32_t free = 0;
  std::uint32_t same = 0;
  for (const std::uint32_t slot : slots) {
    free += slot == from ? 1 : 0;
    same += slot == to ? 1 : 0;
  }
  if (free != 0 && same == 0) slots[slots.size() - free] = to;
}

// A node keeps the better half of its own choices. The rest of its room goes by rank: an edge that
// was some node's first choice comes before any that was a second. So a remote node, which nobody
// chose, still has ways in.
Result<void> LinkBothWays(const Graph& chosen, ThreadPool& pool, Graph& graph) {
  constexpr std::uint32_t kAhead = 12;
  const auto nodes = static_cast<std::uint32_t>(graph.nodes());
  const std::size_t kept = DivideUp(chosen.degree(), 2);
  pool.ForEach(nodes, 1024, [&](ThreadPool::Chunk chunk) {
    for (auto node = static_cast<std::uint32_t>(chunk.begin); node < chunk.end; ++node) {
      for (const std::uint32_t to : chosen.Slots(node).first(kept)) AddEdge(graph, node, to);
    }
  });
  // Each thread adds the edges of a range of nodes, in the same order as one thread would.
  std::vector<std::uint32_t> choices(nodes);
  for (std::size_t rank = 0; rank < chosen.degree(); ++rank) {
    pool.ForEach(nodes, 4096, [&](ThreadPool::Chunk chunk) {
      for (auto node = static_cast<std::uint32_t>(chunk.begin); node < chunk.end; ++node) {
        choices[node] = chosen.Slots(node)[rank];
        if (rank >= kept) AddEdge(graph, node, choices[node]);
      }
    });
    WINNOW_TRY(pool.TryEach(nodes, DivideUp(nodes, pool.threads()), [&](ThreadPool::Chunk own) {
      const auto is_own = [&](std::uint32_t node) { return node >= own.begin && node < own.end; };
      for (std::uint32_t node = 0; node < nodes; ++node) {
        if (const std::uint32_t next = choices[std::min(node + kAhead, nodes - 1)]; is_own(next)) {
          Prefetch(graph.Slots(next).data(), graph.Slots(next).size_bytes());
        }
        if (is_own(choices[node])) AddEdge(graph, choices[node], node);
      }
      return Result<void>();
    }));
  }
  return {};
}

Result<Graph> ChooseEdges(const NodeMetric& metric, GraphShape shape, const GraphSeed& seed,
                          ThreadPool& pool, const Progress& progress) {
  Graph chosen(metric.codes().nodes(), ChosenEdgesMax(shape));
  const std::vector<std::uint32_t> unlinked = Plant(seed, chosen);
  std::vector<EdgeChooser> choosers;
  while (choosers.size() < pool.threads()) choosers.emplace_back(metric);
  const auto choose = [&](std::size_t thread, std::uint32_t node, auto near) {
    chosen.SetNeighbors(node, choosers[thread].Choose(near, chosen.degree()));
  };
  WINNOW_TRY(FindNearNodes(metric, {unlinked, CandidatesFor(shape), ProbesFor(shape)}, pool,
                           progress, choose));
  return chosen;
}

}  // namespace

Result<Graph> BuildGraph(const CodeSet& codes, GraphShape shape, const GraphSeed& seed,
                         ThreadPool& pool, const Progress& progress) {
  const NodeMetric metric(codes);
  WINNOW_ASSIGN(const Graph chosen, ChooseEdges(metric, shape, seed, pool, progress));
  Graph graph(codes.nodes(), shape.degree);
  LinkHubs(metric, pool, graph);
  WINNOW_TRY(LinkBothWays(chosen, pool, graph));
  LinkUnreachable(metric, graph);
  progress("linking", codes.nodes(), codes.nodes());
  return graph;
}

}  // namespace winnow
