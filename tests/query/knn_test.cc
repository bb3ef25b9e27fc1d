#include <gmock/gmock.h>

#include <cmath>

#include "support/test_table.h"

namespace winnow {
namespace {

using testing::ElementsAre;

TEST(Knn, DistancesAreAsEachMetricDefinesThem) {
  const Vectors rows{2, {3, 4, 0, 0, -6, -8, 0, 2}};
  const auto search = [&](Metric metric) {
    return TestTable(rows, Indexed(metric)).Search(rows[0]);
  };
  using N = Neighbor;
  EXPECT_THAT(search(Metric::kL2), ElementsAre(N{0, 0}, N{3, 13}, N{1, 25}, N{2, 225}));
  EXPECT_THAT(search(Metric::kInnerProduct), ElementsAre(N{0, -25}, N{3, -8}, N{1, 0}, N{2, 50}));
  EXPECT_THAT(search(Metric::kCosine), ElementsAre(N{0, 0}, N{3, 0.2F}, N{1, 1}, N{2, 2}));
}

TEST(Knn, EveryMetricAndWidthFindsTheNearest) {
  Vectors rows = LowRank(3030, 200, 10, 1);
  const Vectors queries = rows.HoldOut(30);
  for (const Metric metric : kMetrics) {
    for (const Quantization quantization : kQuantizations) {
      TestTable table(rows, Indexed(metric, quantization));
      EXPECT_GE(table.Recall(queries), quantization == Quantization::k1Bit ? 0.9 : 0.98)
          << NameOf(metric) << ", " << table.codes();
      EXPECT_GT(table.work().nodes_expanded, 0);
    }
  }
}

TEST(Knn, ASmallTableBreaksTiesById) {
  Vectors rows = Gaussian(900, 6, 1);
  for (float& value : rows.values) value = std::round(value);
  for (const Metric metric : kMetrics) {
    TestTable table(rows, Indexed(metric));
    for (std::size_t q = 0; q < 20; ++q) ASSERT_EQ(table.Search(rows[q]), table.Truth(rows[q], 10));
  }
}

TEST(Knn, ReturnsKRowsWheneverThereAreK) {
  const Vectors rows = Clustered(6000, 40, 300, 0.01F, 1);
  IndexOptions sparse = Indexed(Metric::kL2, Quantization::k1Bit);
  sparse.m = 2;
  TestTable table(rows, sparse);
  for (const std::uint32_t k : {1, 7, 80, 5999, 6000, 1'000'000}) {
    for (const bool rescore : {false, true}) {
      const SearchOptions options{.k = k, .ef = 1, .oversampling = 1, .rescore = rescore};
      EXPECT_EQ(table.Search(rows[0], options).size(), std::min<std::size_t>(k, rows.rows()));
    }
  }
}

TEST(Knn, OversamplingBoundsTheRawVectorsReadAndBuysRecall) {
  Vectors rows = LowRank(3040, 150, 40, 1);
  const Vectors queries = rows.HoldOut(40);
  TestTable table(rows, Indexed(Metric::kL2, Quantization::k1Bit));
  double last = 0;
  for (const double oversampling : {1.0, 1.5, 3.0, 40.0}) {
    const double recall = table.Recall(queries, {.oversampling = oversampling});
    EXPECT_GT(recall, last);
    EXPECT_LE(table.work().vectors_read, oversampling * 10 * 40);
    last = recall;
  }
  EXPECT_GE(last, 0.98);
}

TEST(Knn, WithoutRescoringReadsNoRawVectorAndEstimatesWell) {
  Vectors rows = LowRank(3001, 100, 10, 1);
  for (float& value : rows.values) value += 0.5F;
  const Vectors query = rows.HoldOut(1);
  for (const Metric metric : kMetrics) {
    TestTable table(rows, Indexed(metric, Quantization::k8Bit));
    const std::vector<Neighbor> found = table.Search(query[0], {.rescore = false});
    EXPECT_EQ(table.work().vectors_read, 0);
    const std::vector<Neighbor> truth = table.Truth(query[0], 10);
    ASSERT_EQ(found.size(), truth.size());
    for (std::size_t i = 0; i < truth.size(); ++i) {
      EXPECT_NEAR(found[i].distance, truth[i].distance, 0.03 * std::fabs(truth[i].distance));
    }
  }
}

TEST(Knn, WithoutRescoringASmallTableReadsNoRawVectorEither) {
  const Vectors rows = Gaussian(500, 50, 1);
  TestTable table(rows);
  table.files().Contents("db/000001.vectors")[9000] ^= std::byte{1};
  EXPECT_EQ(table.Search(rows[0], {.rescore = false}), table.Truth(rows[0], 10));
}

TEST(Knn, SpansSegmentsAndRescoresMoreThanOneBatch) {
  Vectors rows = LowRank(9020, 64, 10, 1);
  const Vectors queries = rows.HoldOut(20);
  TestTable table(rows, {}, 2, {.segment_rows_max = 2900});
  ASSERT_EQ(table.view().parts.size(), 4);
  EXPECT_GE(table.Recall(queries), 0.99);
  EXPECT_GE(table.Recall(queries, Nearest(1000)), 0.99);
}

// The marks of visited nodes are reused after 255 walks.
TEST(Knn, AnswersDoNotDependOnEarlierSearches) {
  const Vectors rows = Gaussian(3000, 30, 1);
  TestTable table(rows);
  const std::vector<Neighbor> first = table.Search(rows[0], Nearest(10, 10));
  for (std::size_t q = 1; q < 800; ++q) {
    table.Search(rows[q], Nearest(10, 10));
    if (q % 254 == 0) {
      ASSERT_EQ(table.Search(rows[0], Nearest(10, 10)), first);
    }
  }
}

TEST(Knn, RefusesBadQueriesAndOptions) {
  const TestTable table(Gaussian(10, 2, 1));
  NeighborSearch& knn = table.search();
  const auto refuses = [&](std::vector<float> query, SearchOptions options, std::string_view why) {
    return Fails(knn.Search(query, options), ErrorCode::kInvalidInput, why);
  };
  EXPECT_TRUE(
      refuses({1, 2, 3}, {}, "the query's dimension is 3, and that of column 'embedding' is 2"));
  EXPECT_TRUE(refuses({1, NAN}, {}, "value 1 is NaN"));
  EXPECT_TRUE(refuses({-INFINITY, 1}, {}, "value 0 is infinite"));
  EXPECT_TRUE(refuses({1, 2e15F}, {}, "the limit is 1e+15"));
  EXPECT_TRUE(refuses({1, 2}, Nearest(0), "k is 0"));
  EXPECT_TRUE(refuses({1, 2}, Nearest(1'000'001), "from 1 to 1000000"));
  EXPECT_TRUE(refuses({1, 2}, Nearest(1, 0), "ef is 0"));
  EXPECT_TRUE(refuses({1, 2}, {.oversampling = 0.5}, "oversampling is 0.5"));
  EXPECT_TRUE(refuses({1, 2}, {.oversampling = NAN}, "oversampling is nan"));
  EXPECT_TRUE(refuses({1, 2}, {.rescore = false, .exact = true}, "cannot skip"));
}

}  // namespace
}  // namespace winnow
