// Nodes are inserted in batches. The nodes of a batch find their neighbours side by side in a graph
// that nobody is changing, and then every node that gains edges is updated by one thread. So there
// are no locks, and no timing can change the result.
#include "vector/graph_builder.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/random.h"
#include "vector/edge_chooser.h"
#include "vector/graph_repair.h"
#include "vector/walker.h"

namespace winnow {
namespace {

// The nodes of a batch cannot find each other, so a batch is a small share of the graph so far.
constexpr std::size_t kInsertedPerBatchNode = 24;
constexpr std::size_t kBatchNodesMax = 32768;
// Pivots go in first, while the graph is sparse, and their edges join far regions. They are few,
// so they can afford to look harder.
constexpr std::size_t kPivotBeamFactor = 2;
// Over a seed, pivots down to this depth are inserted again.
constexpr std::size_t kReplantedDepth = 1;
// Edges are handed to threads by the node that they point to, in this many ranges.
constexpr std::size_t kRanges = 256;

struct InsertionPlan {
  std::vector<std::uint32_t> order;     // Pivots from the root down, then the rest.
  std::vector<std::uint32_t> parents;   // For each node, the pivot above it; 0 at the root.
  std::vector<std::size_t> depth_ends;  // In `order`.
};

InsertionPlan PlanInsertion(const CodeSet& codes) {
  InsertionPlan plan;
  plan.parents.resize(codes.nodes());
  constexpr std::uint8_t kNotPivot = 255;
  std::vector<std::uint8_t> node_depths(codes.nodes(), kNotPivot);
  std::vector<std::uint8_t> cell_depths(codes.cells.size());
  for (std::size_t at = 0; at < codes.cells.size(); ++at) {
    const Cell cell = codes.cells[at];
    for (std::uint32_t i = 0; cell.children != 0 && i < cell.count; ++i) {
      const Cell child = codes.cells[cell.children + i];
      std::fill_n(plan.parents.data() + child.first, child.count, cell.first + i);
      cell_depths[cell.children + i] = static_cast<std::uint8_t>(cell_depths[at] + 1);
      node_depths[cell.first + i] = cell_depths[at];
    }
  }
  // At random within a depth: in any regular order, early nodes would see only part of the data.
  plan.order.resize(codes.nodes());
  std::iota(plan.order.begin(), plan.order.end(), 0);
  Random(5).Shuffle(std::span(plan.order).subspan(1));
  std::stable_sort(plan.order.begin() + 1, plan.order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return node_depths[a] < node_depths[b];
  });
  for (std::size_t i = 1; i < plan.order.size(); ++i) {
    if (node_depths[plan.order[i]] != node_depths[plan.order[i - 1]]) plan.depth_ends.push_back(i);
  }
  plan.depth_ends.push_back(plan.order.size());
  return plan;
}

class Builder {
 public:
  Builder(const NodeMetric& metric, GraphShape shape, ThreadPool& pool)
      : codes_(metric.codes()),
        shape_(shape),
        pool_(pool),
        plan_(PlanInsertion(codes_)),
        graph_(codes_.nodes(), shape.degree + shape.degree / 4) {
    for (std::size_t thread = 0; thread < pool.threads(); ++thread) {
      workers_.push_back(std::make_unique<Worker>(metric));
    }
  }

  // Copies the edges that still lead somewhere. A node that keeps most of its own need not be
  // inserted, unless it is now a pivot, which needs long ones.
  void Plant(const GraphSeed& seed) {
    std::vector<bool> settled(codes_.nodes());
    std::vector<std::uint32_t> kept;
    for (std::uint32_t old = 0; old < seed.nodes.size(); ++old) {
      const std::uint32_t node = seed.nodes[old];
      if (node == CodeSet::kNoNode) continue;
      const std::span<const std::uint32_t> neighbors = seed.graph->Neighbors(old);
      kept.clear();
      for (const std::uint32_t neighbor : neighbors) {
        if (seed.nodes[neighbor] != CodeSet::kNoNode) kept.push_back(seed.nodes[neighbor]);
      }
      graph_.SetNeighbors(node, kept);
      settled[node] = 2 * kept.size() > neighbors.size();
      if (settled[node]) planted_.push_back(node);
    }
    std::sort(planted_.begin(), planted_.end());
    const std::vector<std::size_t>& ends = plan_.depth_ends;
    const std::size_t pivots =
        ends.size() < 2 ? 1 : ends[std::min(ends.size() - 2, kReplantedDepth)];
    const auto rest = plan_.order.begin() + static_cast<std::ptrdiff_t>(pivots);
    plan_.order.erase(
        std::remove_if(rest, plan_.order.end(), [&](std::uint32_t node) { return settled[node]; }),
        plan_.order.end());
    std::erase_if(plan_.depth_ends, [&](std::size_t end) { return end > pivots; });
    plan_.depth_ends.push_back(plan_.order.size());
  }

  Result<void> InsertAll(const Progress& progress) {
    const std::size_t nodes = plan_.order.size();
    // Node 0 starts a new graph, and is inserted into a planted one.
    for (std::size_t inserted = planted_.empty() ? 1 : 0; inserted < nodes;) {
      WINNOW_TRY(pool_.CheckStop());
      progress("linking", inserted, nodes);
      // A batch stays within one depth, so that each node's parent is in the graph before it.
      const std::size_t end =
          *std::upper_bound(plan_.depth_ends.begin(), plan_.depth_ends.end(), inserted);
      const bool pivots = end < nodes;
      const std::size_t count =
          std::min(std::clamp<std::size_t>(inserted / kInsertedPerBatchNode, 1, kBatchNodesMax),
                   end - inserted);
      const std::span batch(&plan_.order[inserted], count);
      // Near nodes have near numbers, so each walk finds much of the last one in the cache.
      std::sort(batch.begin(), batch.end());
      FindNeighbors(batch, shape_.beam_width * (pivots ? kPivotBeamFactor : 1));
      Link(batch);
      inserted += count;
    }
    return {};
  }

  // Drops the slack that the nodes had while the graph grew.
  Graph Trim() {
    Graph trimmed(codes_.nodes(), shape_.degree);
    pool_.ForEach(codes_.nodes(), 256, [&](ThreadPool::Chunk chunk) {
      for (auto node = static_cast<std::uint32_t>(chunk.begin); node < chunk.end; ++node) {
        std::span<const std::uint32_t> neighbors = graph_.Neighbors(node);
        if (neighbors.size() > shape_.degree) {
          neighbors = workers_[chunk.thread]->chooser.Thin(node, neighbors, shape_.degree);
        }
        trimmed.SetNeighbors(node, neighbors);
      }
    });
    return trimmed;
  }

 private:
  struct Edge {
    std::uint32_t from;
    std::uint32_t to;
    friend auto operator<=>(const Edge&, const Edge&) = default;
  };

  struct Worker {
    explicit Worker(const NodeMetric& metric) : scorer(metric), chooser(metric) {}

    NodeScorer scorer;
    EdgeChooser chooser;
    Walker walker;
    std::array<std::vector<Edge>, kRanges> back_edges;  // By the range of `from`.
    std::vector<Edge> merged;
    std::vector<std::uint32_t> neighbors;
  };

  // A new node leaves room for the edges that later ones will give it.
  [[nodiscard]] std::size_t NewEdgesMax() const { return shape_.degree - shape_.degree / 4; }
  [[nodiscard]] std::size_t ThinnedEdgesMax() const { return shape_.degree - shape_.degree / 8; }

  void FindNeighbors(std::span<const std::uint32_t> batch, std::size_t beam_width) {
    chosen_.resize(std::max(chosen_.size(), batch.size()));
    const std::size_t grain = std::clamp<std::size_t>(batch.size() / (8 * pool_.threads()), 1, 4);
    pool_.ForEach(batch.size(), grain, [&](ThreadPool::Chunk chunk) {
      Worker& worker = *workers_[chunk.thread];
      for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
        const std::uint32_t node = batch[i];
        Walk(node, beam_width, worker);
        const auto chosen = worker.chooser.Choose(worker.walker.found(), NewEdgesMax());
        chosen_[i].assign(chosen.begin(), chosen.end());
        for (const std::uint32_t neighbor : chosen) {
          worker.back_edges[neighbor * kRanges / plan_.parents.size()].push_back({neighbor, node});
        }
      }
    });
  }

  // From the pivots above `node`, node 0, and the planted node that is next to it in number.
  void Walk(std::uint32_t node, std::size_t beam_width, Worker& worker) const {
    worker.scorer.From(node);
    worker.walker.Start(codes_, graph_, beam_width, beam_width);
    worker.walker.Exclude(node);
    for (std::uint32_t pivot = node; pivot != 0;) {
      pivot = plan_.parents[pivot];
      worker.walker.Enter(pivot, worker.scorer.To(pivot));
    }
    if (!planted_.empty()) {
      const auto next = std::upper_bound(planted_.begin(), planted_.end(), node);
      const std::uint32_t start = next == planted_.end() ? planted_.front() : *next;
      worker.walker.Enter(start, worker.scorer.To(start));
    }
    SearchWork work;
    worker.walker.Run([&](auto nodes, float* out) { worker.scorer.To(nodes, out); }, work);
  }

  void Link(std::span<const std::uint32_t> batch) {
    pool_.ForEach(batch.size(), 256, [&](ThreadPool::Chunk chunk) {
      for (std::size_t i = chunk.begin; i < chunk.end; ++i)
        graph_.SetNeighbors(batch[i], chosen_[i]);
    });
    pool_.ForEach(kRanges, 2, [&](ThreadPool::Chunk ranges) {
      Worker& worker = *workers_[ranges.thread];
      worker.merged.clear();
      for (const std::unique_ptr<Worker>& finder : workers_) {
        for (std::size_t range = ranges.begin; range < ranges.end; ++range) {
          std::vector<Edge>& edges = finder->back_edges[range];
          worker.merged.insert(worker.merged.end(), edges.begin(), edges.end());
          edges.clear();
        }
      }
      std::sort(worker.merged.begin(), worker.merged.end());
      AddEdges(worker.merged, worker);
    });
  }

  // `edges` are sorted. A node that overflows is thinned well below its room, so that it is rare.
  void AddEdges(std::span<const Edge> edges, Worker& worker) {
    constexpr std::size_t kAhead = 6;
    for (std::size_t i = 0; i < edges.size();) {
      const std::uint32_t node = edges[i].from;
      const auto slots = graph_.Slots(edges[std::min(i + kAhead, edges.size() - 1)].from);
      Prefetch(slots.data(), slots.size_bytes());
      const std::span<const std::uint32_t> old = graph_.Neighbors(node);
      worker.neighbors.assign(old.begin(), old.end());
      for (; i < edges.size() && edges[i].from == node; ++i) {
        // A planted node that is inserted again may have the edge already.
        if (planted_.empty() || std::find(old.begin(), old.end(), edges[i].to) == old.end()) {
          worker.neighbors.push_back(edges[i].to);
        }
      }
      if (worker.neighbors.size() <= graph_.degree()) {
        graph_.SetNeighbors(node, worker.neighbors);
      } else {
        graph_.SetNeighbors(node, worker.chooser.Thin(node, worker.neighbors, ThinnedEdgesMax()));
      }
    }
  }

  const CodeSet& codes_;
  GraphShape shape_;
  ThreadPool& pool_;
  InsertionPlan plan_;
  Graph graph_;
  std::vector<std::uint32_t> planted_;  // Ascending.
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::vector<std::uint32_t>> chosen_;  // For each node of the batch.
};

Result<Graph> InsertAndTrim(const NodeMetric& metric, GraphShape shape, const GraphSeed& seed,
                            ThreadPool& pool, const Progress& progress) {
  Builder builder(metric, shape, pool);
  if (seed.graph != nullptr) builder.Plant(seed);
  WINNOW_TRY(builder.InsertAll(progress));
  return builder.Trim();
}

}  // namespace

Result<Graph> BuildGraph(const CodeSet& codes, GraphShape shape, const GraphSeed& seed,
                         ThreadPool& pool, const Progress& progress) {
  const NodeMetric metric(codes);
  WINNOW_ASSIGN(Graph graph, InsertAndTrim(metric, shape, seed, pool, progress));
  LinkUnreachable(metric, graph);
  progress("linking", codes.nodes(), codes.nodes());
  return graph;
}

}  // namespace winnow
