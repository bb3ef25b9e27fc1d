#include <cmath>

#include "support/test_table.h"

namespace winnow {
namespace {

// Under a metric that need not be the index's, and by Knn::Scan() if it `scans`.
std::vector<std::pair<std::uint32_t, float>> NearestUnder(Metric metric, const TestTable& table,
                                                          std::span<const float> query, bool scans,
                                                          SearchWork* work = nullptr) {
  const StopSignal never;
  QueryProfile profile;
  StartProfile(table.view(), profile);
  Matcher matcher(table.view(), {}, nullptr, profile, never);
  const Column& column = table.search().column();
  Knn knn;
  std::vector<std::pair<std::uint32_t, float>> found;
  for (const NearRow& row : Must(scans ? knn.Scan(matcher, column, query, 10, metric)
                                       : knn.Search(matcher, column, query, Nearest(10), metric))) {
    found.emplace_back(row.address.row, row.distance);
  }
  if (work != nullptr) *work += profile[0].search;
  return found;
}

using Setting = std::tuple<Metric, Quantization>;

class ExactSearch : public testing::TestWithParam<Setting> {
 protected:
  static IndexOptions Options() { return Indexed(get<0>(GetParam()), get<1>(GetParam())); }

  // For the given queries, and for some rows as queries.
  static void ExpectEqualsAScan(TestTable& table, const Vectors& rows, Vectors queries) {
    queries.Append(
        std::span(rows.values).first(std::min<std::size_t>(rows.rows(), 4) * rows.dimension));
    queries.Append(std::vector<float>(rows.dimension));
    for (std::size_t q = 0; q < queries.rows(); ++q) {
      for (const std::uint32_t k : {1, 10, 200}) {
        ASSERT_EQ(table.Search(queries[q], Exactly(k)), table.Truth(queries[q], k))
            << "query " << q << ", " << table.codes();
      }
      for (const Metric other : kMetrics) {
        if (other == get<0>(GetParam())) continue;
        ASSERT_EQ(NearestUnder(other, table, queries[q], false),
                  NearestUnder(other, table, queries[q], true))
            << "query " << q << " under " << NameOf(other) << ", " << table.codes();
      }
    }
  }

  static void ExpectEqualsAScan(Vectors rows) {
    const Vectors queries = rows.HoldOut(6);
    TestTable table(rows, Options());
    ExpectEqualsAScan(table, rows, queries);
  }
};

TEST_P(ExactSearch, OnEmbeddingsAndOnQueriesUnlikeThem) {
  const Vectors rows = LowRank(1200, 131, 15, 1);
  TestTable table(rows, Options());
  ExpectEqualsAScan(table, rows, Gaussian(6, 131, 2));
}

TEST_P(ExactSearch, WithManyTiesAndCopies) {
  Vectors rows = Gaussian(1500, 37, 1);
  for (float& value : rows.values) value = value > 1.5F ? 1 : 0;
  ExpectEqualsAScan(rows);
}

TEST_P(ExactSearch, AtTheLimitsOfMagnitude) {
  for (const float scale : {1e-40F, 1e-22F, 1e-15F, 1e14F}) {
    Vectors rows = LowRank(1100, 33, 5, 1);
    for (float& value : rows.values) value *= scale;
    ExpectEqualsAScan(rows);
  }
}

TEST_P(ExactSearch, WithMixedMagnitudes) {
  Vectors rows = LowRank(1100, 65, 5, 1);
  Random random(1);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    rows.Scale(row, std::pow(10.0F, static_cast<float>(random.Below(34)) - 20));
  }
  ExpectEqualsAScan(rows);
}

// Where distances differ only by rounding.
TEST_P(ExactSearch, FarFromTheOrigin) {
  Vectors rows = LowRank(1100, 70, 5, 1);
  for (float& value : rows.values) value += 1e5F;
  ExpectEqualsAScan(rows);
}

TEST_P(ExactSearch, AcrossSegmentsOfEverySize) {
  const Vectors first = LowRank(1100, 40, 5, 1);
  TestTable table(first, Options());
  table.Import(Gaussian(1, 40, 2));
  table.Import(LowRank(1050, 40, 5, 3));
  table.Import(first);  // Ties with another segment.
  ExpectEqualsAScan(table, first, Gaussian(4, 40, 4));
}

TEST_P(ExactSearch, InOneDimension) { ExpectEqualsAScan(Gaussian(300, 1, 1)); }

INSTANTIATE_TEST_SUITE_P(
    , ExactSearch, testing::Combine(testing::ValuesIn(kMetrics), testing::ValuesIn(kQuantizations)),
    [](const auto& test) {
      return fmt::format("{}_{}", NameOf(get<0>(test.param)), NameOf(get<1>(test.param)));
    });

TEST(ExactSearchWork, ReadsFewRawVectors) {
  Vectors rows = LowRank(5020, 200, 12, 1);
  const Vectors queries = rows.HoldOut(20);
  for (const Metric metric : kMetrics) {
    TestTable table(rows, Indexed(metric));
    EXPECT_EQ(table.Recall(queries, Exactly(10)), 1);
    EXPECT_LT(table.work().vectors_read / queries.rows(), rows.rows() / 20) << NameOf(metric);
  }
}

TEST(ExactSearchWork, ReadsFewRawVectorsUnderAnotherMetric) {
  Vectors rows = LowRank(5020, 200, 12, 1);
  const Vectors queries = rows.HoldOut(20);
  for (const Metric metric : kMetrics) {
    const TestTable table(rows, Indexed(metric));
    for (const Metric other : kMetrics) {
      SearchWork work;
      for (std::size_t q = 0; q < queries.rows(); ++q) {
        NearestUnder(other, table, queries[q], false, &work);
      }
      EXPECT_LT(work.vectors_read / queries.rows(), rows.rows() / 20)
          << NameOf(other) << " on " << NameOf(metric);
    }
  }
}

TEST(ScanVectors, EqualsASortOfEveryDistance) {
  const Vectors query = Gaussian(1, 9, 1);
  for (const std::size_t rows : {1, 3, 255, 256, 257, 1001}) {
    const TestTable table(Gaussian(rows, 9, 2));
    EXPECT_TRUE(
        std::ranges::equal(Must(table.search().Scan(query[0], 2000)), table.Truth(query[0], 2000)));
  }
}

}  // namespace
}  // namespace winnow
