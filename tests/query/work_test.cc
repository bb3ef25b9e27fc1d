// The work that a search takes for a recall. Each limit is about a tenth above what it takes now,
// so a change that gives back some speed fails here, on any machine.
#include "support/test_table.h"

namespace winnow {
namespace {

constexpr std::size_t kCountedQueries = 200;

struct Budget {
  SearchOptions options;
  double recall;
  SearchWork work;  // For the mean query.
};

void ExpectWithin(Vectors rows, std::initializer_list<Budget> budgets) {
  const Vectors queries = rows.HoldOut(kCountedQueries);
  TestTable table(rows);
  for (const auto& [options, recall, most] : budgets) {
    SCOPED_TRACE(fmt::format("k {}, ef {}, {}", options.k, options.ef.value_or(0), table.codes()));
    EXPECT_GE(table.Recall(queries, options), recall);
    const SearchWork work = table.work();
    EXPECT_GT(work.nodes_expanded, 0);
    EXPECT_LE(work.nodes_expanded / kCountedQueries, most.nodes_expanded);
    EXPECT_LE(work.codes_scored / kCountedQueries, most.codes_scored);
    EXPECT_LE(work.vectors_read / kCountedQueries, most.vectors_read);
  }
}

TEST(SearchWork, OnDataLikeEmbeddings) {
  ExpectWithin(LowRank(12'000 + kCountedQueries, 160, 20, 1),
               {{Nearest(10, 10), 0.85, {15, 465, 13}},
                {Nearest(10, 30), 0.93, {22, 640, 15}},
                {Nearest(10), 0.99, {110, 2080, 18}},
                {Nearest(100, 60), 0.97, {84, 1720, 130}}});
}

TEST(SearchWork, OnTightClusters) {
  ExpectWithin(Clustered(12'000 + kCountedQueries, 128, 60, 0.1F, 1),
               {{Nearest(10, 10), 0.95, {14, 245, 13}}, {Nearest(10), 0.99, {112, 345, 17}}});
}

TEST(SearchWork, TwoSearchesOfOneQueryCountTheirBytesOnceEach) {
  const Vectors rows = LowRank(3000, 160, 10, 1);
  const TestTable table(rows);
  QueryProfile profile;
  StartProfile(table.view(), profile);
  const StopSignal never;
  Matcher matcher(table.view(), {}, nullptr, profile, never);
  Knn knn;
  Must(knn.Search(matcher, table.search().column(), rows[0], {}));
  const std::uint64_t once = profile[0].reads.counts.bytes;
  EXPECT_GT(once, 10 * rows[0].size_bytes());
  Must(knn.Search(matcher, table.search().column(), rows[0], {}));
  EXPECT_EQ(profile[0].reads.counts.bytes, 2 * once);
}

}  // namespace
}  // namespace winnow
