#include <numeric>
#include <set>

#include "support/test_table.h"
#include "vector/graph_builder.h"
#include "vector/graph_repair.h"

namespace winnow {
namespace {

// Also checks that no node has two edges to one neighbour, which a walk would score twice.
std::size_t CountReachable(const Graph& graph) {
  std::vector<bool> seen(graph.nodes());
  std::vector<std::uint32_t> queue = {0};
  seen[0] = true;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::span<const std::uint32_t> neighbors = graph.Neighbors(queue[next]);
    EXPECT_EQ(std::set(neighbors.begin(), neighbors.end()).size(), neighbors.size());
    for (const std::uint32_t neighbor : neighbors) {
      if (!seen[neighbor]) queue.push_back(neighbor);
      seen[neighbor] = true;
    }
  }
  return queue.size();
}

TEST(ScoredNode, KeepsBothPartsAndOrdersByScore) {
  const std::array scores = {-3e38F, -1.0F, -1e-44F, 0.0F, 1e-44F, 1.0F, 1.0000001F, 3e38F};
  constexpr auto kLast = static_cast<std::uint32_t>(kNodesMax - 1);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    for (const std::uint32_t node : {0U, 77U, kLast}) {
      const ScoredNode scored(scores[i], node);
      EXPECT_EQ(scored.score(), scores[i]);
      EXPECT_EQ(scored.node(), node);
      EXPECT_TRUE(i == 0 || ScoredNode(scores[i - 1], kLast - node) < scored);
    }
  }
}

TEST(Beam, ExpandsTheBestUnexpandedWithinItsWidth) {
  Random random(1);
  for (std::size_t capacity = 1; capacity < 40; ++capacity) {
    const std::size_t width = 1 + random.Below(capacity);
    Beam beam;
    beam.Reset(width, capacity);
    std::set<std::pair<float, std::uint32_t>> all;
    std::set<std::uint32_t> expanded;
    for (std::uint32_t node = 0; node < 300;) {
      std::vector<ScoredNode> fresh;
      for (auto left = random.Below(6); left > 0; --left, ++node) {
        const float score = Normal(random) - static_cast<float>(node) / 100;
        all.emplace(score, node);
        if (score < beam.threshold()) fresh.emplace_back(score, node);
      }
      beam.Offer(fresh);
      ASSERT_EQ(beam.nodes().size(), std::min(all.size(), capacity));
      const auto end = std::next(all.begin(), static_cast<int>(std::min(all.size(), width)));
      const auto next =
          std::find_if(all.begin(), end, [&](auto one) { return !expanded.contains(one.second); });
      ASSERT_EQ(beam.HasUnexpanded(), next != end);
      if (next == end) continue;
      ASSERT_EQ(beam.Expand(), next->second);
      expanded.insert(next->second);
    }
  }
}

TEST(Graph, ReachesEveryNodeEvenWithTheFewestEdges) {
  Vectors rows = Clustered(2500, 24, 40, 0.01F, 1);
  for (std::size_t row = 0; row < rows.rows(); row += 50) rows.Scale(row, 100);  // Outliers.
  for (const Metric metric : kMetrics) {
    for (const Quantization quantization : {Quantization::kNone, Quantization::k1Bit}) {
      IndexOptions options = Indexed(metric, quantization);
      options.m = 2;
      options.ef_construction = 1;
      const TestTable table(rows, options);
      EXPECT_EQ(table.graph().degree(), 4);
      EXPECT_EQ(CountReachable(table.graph()), rows.rows());
    }
  }
}

TEST(Graph, RepairJoinsIslandsWhoseSlotsAreAllTaken) {
  const TestTable table(Gaussian(300, 8, 1));
  Graph graph(300, 2);
  for (std::uint32_t node = 0; node < 300; ++node) {
    const std::uint32_t first = node - node % 3;
    graph.SetNeighbors(node, std::array{first + (node + 1) % 3, first + (node + 2) % 3});
  }
  ASSERT_EQ(CountReachable(graph), 3);
  const CodeSet codes = table.code_set();
  LinkUnreachable(NodeMetric(codes), graph);
  EXPECT_EQ(CountReachable(graph), 300);
}

TEST(Graph, MoreEffortBuysMoreRecall) {
  Vectors rows = Gaussian(4100, 24, 1);
  const Vectors queries = rows.HoldOut(100);
  const auto build = [&](std::uint32_t m, std::uint32_t ef_construction) {
    IndexOptions options;
    options.m = m;
    options.ef_construction = ef_construction;
    return TestTable(rows, options);
  };
  TestTable good = build(12, 60);
  const double narrow = good.Recall(queries, Nearest(10, 10));
  EXPECT_GT(narrow, build(4, 60).Recall(queries, Nearest(10, 10)) + 0.1);
  EXPECT_GT(narrow, build(12, 12).Recall(queries, Nearest(10, 10)) + 0.02);
  EXPECT_GT(good.Recall(queries, Nearest(10, 60)), narrow + 0.05);
}

TEST(ThreadedBuild, WritesTheSameBytesOnAnyNumberOfThreads) {
  const Vectors rows = LowRank(2600, 130, 12, 1);
  TestTable one(rows, {}, 1);
  EXPECT_EQ(CountReachable(one.graph()), rows.rows());
  EXPECT_TRUE(TestTable(rows, {}, 3).files().AllContents() == one.files().AllContents());
}

}  // namespace
}  // namespace winnow
