// Cases too large for every change.
#include <cmath>

#include "support/test_table.h"

namespace winnow {
namespace {

TEST(Large, HalfAMillionRowsKeepTheirRecallAtLittleWork) {
  Vectors rows = LowRank(500'100, 160, 16, 1);
  const Vectors queries = rows.HoldOut(100);
  TestTable table(rows);
  EXPECT_GE(table.Recall(queries), 0.98) << table.codes();
  EXPECT_LT(table.work().codes_scored / queries.rows(), 4000);
  EXPECT_EQ(table.Recall(queries, Exactly(10)), 1);
}

TEST(Large, ManyTightClusters) {
  for (const std::size_t clusters : {200, 2000}) {
    Vectors rows = Clustered(100'500, 128, clusters, 0.1F, 1);
    const Vectors queries = rows.HoldOut(500);
    TestTable table(rows);
    EXPECT_GE(table.Recall(queries), 0.995) << clusters << " clusters, " << table.codes();
  }
}

TEST(Large, InnerProductWithSkewedNorms) {
  for (const float skew : {0.2F, 1.0F, 2.0F}) {
    Vectors rows = LowRank(100'200, 128, 24, 1);
    const Vectors queries = rows.HoldOut(200);
    Random random(1);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      rows.Scale(row, std::exp(skew * Normal(random)));
    }
    TestTable table(rows, Indexed(Metric::kInnerProduct));
    EXPECT_GE(table.Recall(queries), 0.95) << "skew " << skew << ", " << table.codes();
  }
}

TEST(Large, TheLargestDimension) {
  Vectors rows = LowRank(2105, kDimensionMax, 8, 1);
  const Vectors queries = rows.HoldOut(5);
  for (const Quantization quantization : kQuantizations) {
    TestTable table(rows, Indexed(Metric::kL2, quantization));
    EXPECT_GE(table.Recall(queries, Nearest(10, 40)), 0.95) << table.codes();
    EXPECT_EQ(table.Search(queries[0], Exactly(10)), table.Truth(queries[0], 10));
  }
}

// Shapes, scales and offsets drawn at random, in search of a bound that is not hard.
TEST(Large, ExactSearchEqualsAScanOnRandomTables) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const std::size_t dimension = 1 + random.Below(300);
    const auto power = [&](double least, double most) {
      return static_cast<float>(std::pow(10, least + random.Uniform() * (most - least)));
    };
    Vectors rows = seed % 2 == 0 ? LowRank(1310, dimension, 1 + random.Below(30), seed)
                                 : Clustered(1310, dimension, 20, power(-7, 0), seed);
    const float scale = power(-25, 8);
    const float shift = power(-3, 6);
    for (float& value : rows.values) value = (value + shift) * scale;
    Vectors queries = rows.HoldOut(10);
    queries.Scale(0, power(-10, 0));
    queries.Append(Gaussian(1, dimension, seed).values);
    TestTable table(rows, Indexed(kMetrics[seed % 3], kQuantizations[random.Below(4)]));
    for (std::size_t q = 0; q < queries.rows(); ++q) {
      ASSERT_EQ(table.Search(queries[q], Exactly(5)), table.Truth(queries[q], 5))
          << "seed " << seed;
      ASSERT_EQ(table.Search(queries[q]).size(), 10) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace winnow
