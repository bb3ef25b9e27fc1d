#include <numeric>
#include <set>

#include "support/test_table.h"
#include "vector/beam.h"
#include "vector/graph_builder.h"
#include "vector/graph_repair.h"
#include "vector/near_nodes.h"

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

using ScoreAndNode = std::pair<float, std::uint32_t>;

// What Reach describes, on a plain list of all the nodes seen.
std::optional<std::uint32_t> NextInReach(const std::vector<ScoreAndNode>& sorted,
                                         const Reach& reach,
                                         const std::set<std::uint32_t>& expanded) {
  const float anchor = sorted.size() < reach.rank ? 1e9F : sorted[reach.rank - 1].first;
  const float limit = reach.zero + reach.ratio * (std::min(anchor, reach.bound) - reach.zero);
  for (std::size_t i = 0; i < std::min(sorted.size(), reach.most); ++i) {
    if (i >= reach.least && sorted[i].first >= limit) break;
    if (!expanded.contains(sorted[i].second)) return sorted[i].second;
  }
  return std::nullopt;
}

TEST(Beam, ExpandsTheBestUnexpandedWithinItsReach) {
  Random random(1);
  Beam beam;
  for (int trial = 0; trial < 300; ++trial) {
    const std::size_t kept = 1 + random.Below(40);
    Reach reach = Reach::Of(1 + random.Below(kept));
    if (trial % 3 != 0) {
      reach.most += random.Below(60);
      reach.rank = 1 + random.Below(kept);
      reach.ratio = 0.95F + static_cast<float>(random.Uniform()) / 4;
      reach.zero = -10;
      if (trial % 3 == 2) reach.bound = -2;
    }
    beam.Reset(reach, kept);
    std::vector<ScoreAndNode> all;
    std::set<std::uint32_t> expanded;
    for (std::uint32_t node = 0; node < 300;) {
      std::vector<ScoredNode> fresh;
      for (auto left = random.Below(6); left > 0; --left, ++node) {
        const float score = Normal(random) - static_cast<float>(node) / 100;
        all.emplace_back(score, node);
        if (score < beam.threshold()) fresh.emplace_back(score, node);
      }
      beam.Offer(fresh);
      std::sort(all.begin(), all.end());
      ASSERT_GE(beam.nodes().size(), std::min(all.size(), kept));
      for (std::size_t i = 0; i < std::min(all.size(), kept); ++i) {
        ASSERT_EQ(beam.nodes()[i].node(), all[i].second);
      }
      const std::optional<std::uint32_t> next = NextInReach(all, reach, expanded);
      ASSERT_EQ(beam.HasUnexpanded(), next.has_value());
      if (!next) continue;
      ASSERT_EQ(beam.Expand(), *next);
      expanded.insert(*next);
    }
  }
}

// The share of each 20th node's ten nearest that are found.
double ShareOfNearNodesFound(const CodeSet& codes, std::size_t probes) {
  const NodeMetric metric(codes);
  std::vector<std::uint32_t> all(codes.nodes());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<std::uint32_t> asked = Random(1).SampleEvenly(all.size(), all.size() / 20);
  NodeScorer scorer(metric);
  std::vector<float> distances(RoundUp(all.size(), kScoreGroup));
  std::size_t found = 0;
  const auto count = [&](std::size_t, std::uint32_t node, std::span<const ScoredNode> near) {
    scorer.From(node);
    scorer.To(all, distances.data());
    std::vector<float> sorted(distances.data(), distances.data() + all.size());
    std::nth_element(sorted.begin(), sorted.begin() + 10, sorted.end());  // Itself comes first.
    EXPECT_TRUE(std::is_sorted(near.begin(), near.end()));
    for (const ScoredNode one : near) {
      EXPECT_NE(one.node(), node);
      EXPECT_NEAR(one.score(), distances[one.node()], 1e-3 * distances[one.node()]);
      found += distances[one.node()] <= sorted[10] ? 1 : 0;
    }
  };
  ThreadPool pool(1);
  Must(FindNearNodes(metric, {asked, 60, probes}, pool, [](auto...) {}, count));
  return static_cast<double>(found) / static_cast<double>(10 * asked.size());
}

TEST(NearNodes, MostAreFoundByAScanOrThroughLeaders) {
  for (const std::size_t rows : {1500, 6000}) {
    const CodeSet codes = TestTable(LowRank(rows, 130, 12, 1)).code_set();
    const double share = ShareOfNearNodesFound(codes, 32);
    EXPECT_GT(share, 0.9) << rows;
    EXPECT_LE(share, 1) << rows;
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
  Vectors rows = Gaussian(8100, 24, 1);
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
  EXPECT_GT(narrow, build(12, 1).Recall(queries, Nearest(10, 10)) + 0.02);
  EXPECT_GT(good.Recall(queries, Nearest(10, 60)), narrow + 0.05);
}

TEST(ThreadedBuild, WritesTheSameBytesOnAnyNumberOfThreads) {
  const Vectors rows = LowRank(4300, 130, 12, 1);
  TestTable one(rows, {}, 1);
  EXPECT_EQ(CountReachable(one.graph()), rows.rows());
  EXPECT_TRUE(TestTable(rows, {}, 3).files().AllContents() == one.files().AllContents());
}

}  // namespace
}  // namespace winnow
