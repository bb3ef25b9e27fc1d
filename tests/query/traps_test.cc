// Data on which graph indexes and quantizers are known to fail. Every table has default settings.
#include <algorithm>
#include <cmath>

#include "support/test_table.h"

namespace winnow {
namespace {

constexpr std::size_t kQueries = 50;

// Recall alone would also pass if the search had fallen back to a scan.
void ExpectWalkFinds(TestTable& table, const Vectors& queries, double recall) {
  EXPECT_GE(table.Recall(queries), recall) << table.codes();
  EXPECT_GT(table.work().nodes_expanded, 0);
  EXPECT_LT(table.work().codes_scored / queries.rows(), table.code_set().nodes() / 2);
}

TEST(Traps, DuplicatesShareANodeAndComeBackInOrderOfId) {
  Vectors rows = LowRank(5000 + kQueries, 48, 10, 1);
  const Vectors queries = rows.HoldOut(kQueries);
  const std::vector<float> copied(rows[7].begin(), rows[7].end());
  for (int copy = 0; copy < 3000; ++copy) rows.Append(copied);
  TestTable table(rows);
  EXPECT_EQ(table.code_set().nodes(), 5000);
  EXPECT_EQ(table.Search(copied), table.Truth(copied, 10));
  EXPECT_EQ(table.Search(copied, Nearest(3001)), table.Truth(copied, 3001));
  ExpectWalkFinds(table, queries, 0.99);
}

// They differ in bits that no code holds, so they cannot prune each other.
TEST(Traps, NearDuplicatesDoNotTrapAWalk) {
  Vectors rows = LowRank(5000 + kQueries, 48, 10, 1);
  const Vectors queries = rows.HoldOut(kQueries);
  Random random(1);
  for (std::size_t copy = 0; copy < 3000; ++copy) {
    std::vector<float> near(rows[copy % 3].begin(), rows[copy % 3].end());
    for (float& value : near) value *= 1 + 1e-6F * Normal(random);
    rows.Append(near);
  }
  for (const Quantization quantization : {Quantization::kAuto, Quantization::k8Bit}) {
    TestTable table(rows, Indexed(Metric::kL2, quantization));
    ExpectWalkFinds(table, queries, 0.96);
  }
}

// Like frames of videos: neighbours are far closer together than a step of their codes.
TEST(Traps, RowsThatDriftSlowly) {
  constexpr std::size_t kFrames = 800;
  Vectors rows = Gaussian(10 * kFrames, 256, 1);
  Vectors queries{rows.dimension, {}};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t d = 0; d < rows.dimension && row % kFrames != 0; ++d) {
      rows[row][d] = rows[row - 1][d] + 0.01F * rows[row][d];
    }
    if (row % 97 == 0) queries.Append(rows[row]);
  }
  TestTable table(rows, Indexed(Metric::kL2, Quantization::k4Bit));
  ExpectWalkFinds(table, queries, 0.99);
}

TEST(Traps, TheOneNearestAmongNearCopies) {
  const Vectors originals = LowRank(500, 128, 16, 1);
  Vectors rows = Gaussian(10 * originals.rows() + kQueries, 128, 2);
  for (std::size_t i = 0; i < rows.values.size(); ++i) {
    rows.values[i] = originals.values[i % originals.values.size()] + 0.01F * rows.values[i];
  }
  const Vectors queries = rows.HoldOut(kQueries);
  TestTable table(rows);
  for (const std::uint32_t k : {1, 2}) EXPECT_GE(table.Recall(queries, Nearest(k)), 0.97) << k;
}

TEST(Traps, AFewGiantRowsWinInnerProducts) {
  Vectors rows = LowRank(12'000 + kQueries, 64, 16, 1);
  const Vectors queries = rows.HoldOut(kQueries);
  for (std::size_t row = 0; row < rows.rows(); row += 1200) rows.Scale(row, 1e4F);
  TestTable table(rows, Indexed(Metric::kInnerProduct));
  EXPECT_EQ(table.Recall(queries, Nearest(1)), 1) << table.codes();
  ExpectWalkFinds(table, queries, 0.95);
}

// A beam of the default width holds one group, or a few.
TEST(Traps, ManyGroupsOfNearCopies) {
  for (const std::size_t copies : {30, 100}) {
    Vectors originals = Gaussian(12'000 / copies + kQueries, 40, 1);
    const Vectors queries = originals.HoldOut(kQueries);
    Vectors rows = Gaussian(12'000, 40, 2);
    for (std::size_t i = 0; i < rows.values.size(); ++i) {
      rows.values[i] = originals[i / 40 / copies][i % 40] + 0.05F * rows.values[i];
    }
    EXPECT_GE(TestTable(rows).Recall(queries), 0.95) << copies;
  }
}

// Too few rows for the choice of codes to notice, and too close together for those codes.
TEST(Traps, OneDenseClusterAmongOrdinaryRows) {
  Vectors rows = LowRank(12'000, 140, 30, 1);
  Vectors cluster = Clustered(100 + kQueries, 140, 1, 0.05F, 2);
  const Vectors queries = cluster.HoldOut(kQueries);
  rows.Append(cluster.values);
  TestTable table(rows);
  ASSERT_EQ(table.codes(), "4-bit codes of 112 principal axes");
  EXPECT_LT(table.Recall(queries, {.oversampling = 3}), 0.8);
  EXPECT_LE(table.work().vectors_read, 30 * kQueries);
  EXPECT_GE(table.Recall(queries), 0.95);
}

TEST(Traps, AFewWildRowsDoNotDragTheCentre) {
  Vectors rows = LowRank(3000 + kQueries, 140, 20, 1);
  const Vectors queries = rows.HoldOut(kQueries);
  for (std::size_t row = 0; row < rows.rows(); row += 250) {
    std::ranges::fill(rows[row], -9999 - static_cast<float>(row));
  }
  TestTable table(rows, Indexed(Metric::kL2, Quantization::k4Bit));
  EXPECT_GE(table.Recall(queries, {.oversampling = 3}), 0.98);
}

TEST(Traps, ScaledCopiesDoNotTrapACosineWalk) {
  Vectors rows = LowRank(5000 + kQueries, 24, 10, 1);
  const Vectors queries = rows.HoldOut(kQueries);
  for (std::size_t copy = 0; copy < 3000; ++copy) {
    const std::vector<float> same(rows[copy % 3].begin(), rows[copy % 3].end());
    rows.Append(same);
    rows.Scale(rows.rows() - 1, static_cast<float>(2 + copy));
  }
  TestTable table(rows, Indexed(Metric::kCosine));
  ExpectWalkFinds(table, queries, 0.96);
}

TEST(Traps, EveryRowFindsItself) {
  Vectors rows = LowRank(4000, 40, 8, 1);
  for (std::size_t row = 0; row < rows.rows(); row += 40) rows.Scale(row, 30);  // Outliers.
  TestTable table(rows);
  for (std::size_t row = 0; row < rows.rows(); row += 2) {
    ASSERT_EQ(table.Search(rows[row], Nearest(1))[0],
              (Neighbor{static_cast<std::int64_t>(row), 0}));
  }
}

TEST(Traps, InnerProductWithSkewedNorms) {
  for (const std::size_t dimension : {16, 140}) {
    for (const float skew : {0.3F, 1.5F}) {
      Vectors rows = LowRank(6000 + kQueries, dimension, 16, 1);
      const Vectors queries = rows.HoldOut(kQueries);
      Random random(1);
      for (std::size_t row = 0; row < rows.rows(); ++row) {
        rows.Scale(row, std::exp(skew * Normal(random)));
      }
      TestTable table(rows, Indexed(Metric::kInnerProduct));
      ExpectWalkFinds(table, queries, 0.97);
    }
  }
}

// The best rows are then the shortest.
TEST(Traps, InnerProductWhenEveryProductIsNegative) {
  Vectors rows = LowRank(6000 + kQueries, 48, 16, 1);
  for (float& value : rows.values) value = std::fabs(value);
  Vectors queries = rows.HoldOut(kQueries);
  for (float& value : queries.values) value = -value * value * value;
  TestTable table(rows, Indexed(Metric::kInnerProduct));
  ExpectWalkFinds(table, queries, 0.97);
}

TEST(Traps, LowDimensions) {
  for (const Metric metric : kMetrics) {
    for (const std::size_t dimension : {1, 2, 3}) {
      Vectors rows = Gaussian(5000 + kQueries, dimension, 1);
      const Vectors queries = rows.HoldOut(kQueries);
      TestTable table(rows, Indexed(metric));
      SCOPED_TRACE(fmt::format("{} in {}", NameOf(metric), dimension));
      ExpectWalkFinds(table, queries, 0.99);
    }
  }
}

TEST(Traps, TightClusters) {
  Vectors rows = Clustered(10'000 + 4 * kQueries, 128, 200, 0.1F, 1);
  const Vectors queries = rows.HoldOut(4 * kQueries);
  TestTable table(rows);
  ExpectWalkFinds(table, queries, 0.995);
}

// Each topic has a subspace of its own, so a projection learned on the first would lose the rest.
TEST(Traps, InputSortedByTopic) {
  Vectors rows{200, {}};
  Vectors queries{200, {}};
  for (std::uint64_t topic = 0; topic < 5; ++topic) {
    Vectors part = LowRank(1510, 200, 12, topic);
    queries.Append(part.HoldOut(10).values);
    rows.Append(part.values);
  }
  TestTable table(rows);
  EXPECT_EQ(table.codes(), "4-bit codes of 112 principal axes");
  ExpectWalkFinds(table, queries, 0.98);
}

TEST(Traps, InputSortedAlongALine) {
  Vectors rows = Gaussian(6000, 8, 1);
  Vectors queries = Gaussian(kQueries, 8, 2);
  for (std::size_t row = 0; row < rows.rows(); ++row) rows[row][0] = static_cast<float>(row) / 5;
  for (std::size_t q = 0; q < kQueries; ++q) queries[q][0] = static_cast<float>(q) * 24;
  TestTable table(rows);
  ExpectWalkFinds(table, queries, 0.99);
}

TEST(Traps, QueriesUnlikeTheDataAreSearchedHarder) {
  Vectors rows = LowRank(6000 + kQueries, 300, 20, 1);
  const Vectors like = rows.HoldOut(kQueries);
  TestTable table(rows);
  ASSERT_EQ(table.codes(), "4-bit codes of 112 principal axes");
  EXPECT_GE(table.Recall(like), 0.98);
  const SearchWork usual = table.work();
  EXPECT_GE(table.Recall(LowRank(kQueries, 300, 20, 2)), 0.95);
  EXPECT_GT(table.work().vectors_read, usual.vectors_read);
}

TEST(Traps, DataFarFromTheOriginWithARowAtItsCentre) {
  Vectors half = LowRank(2500 + kQueries, 140, 10, 1);
  Vectors queries = half.HoldOut(kQueries);
  Vectors rows = half;
  for (const float value : half.values) rows.values.push_back(-value);
  rows.Append(std::vector<float>(140));
  queries.Append(std::vector<float>(140));
  for (float& value : rows.values) value += 1000;
  for (float& value : queries.values) value += 1000;
  TestTable table(rows);
  EXPECT_EQ(table.codes(), "4-bit codes of 112 principal axes");
  EXPECT_EQ(table.Search(rows[5000])[0], (Neighbor{5000, 0}));
  ExpectWalkFinds(table, queries, 0.98);
}

}  // namespace
}  // namespace winnow
