// Tables that are not in memory.
#include <gmock/gmock.h>

#include "sql/test_server.h"
#include "support/check.h"
#include "support/vectors.h"

namespace winnow {
namespace {

constexpr std::size_t kColdRows = 12'000;
constexpr std::size_t kColdDimension = 160;

class ColdTable : public testing::TestWithParam<std::string> {
 protected:
  ColdTable() {
    server_.Rows(fmt::format(
        "CREATE TABLE t(body text, sku string, brand string, price float, n int, m bigint, "
        "v float_vector knn_type='hnsw' knn_dims='{}') engine='columnar' "
        "access_columnar_attrs='{}'",
        kColdDimension, GetParam()));
    Random random(1);
    for (std::size_t first = 0; first < kColdRows; first += 50) {
      std::string insert = "INSERT INTO t(id, body, sku, brand, price, n, m, v) VALUES ";
      std::vector<Value> vectors;
      for (std::size_t row = first; row < first + 50; ++row) {
        insert += fmt::format("{}({}, 'all w{} w{} x{}', 'sku {}', 'brand {}', {}.5, {}, {}, ?)",
                              row == first ? "" : ",", row + 1, random.Below(20), random.Below(500),
                              row, random.Next(), random.Below(30), random.Below(9000),
                              random.Below(1 << 30), random.Below(1 << 30));
        vectors.push_back(Value::Vector(rows_[row]));
      }
      server_.Rows(insert, vectors);
    }
    server_.OptimizeAll();
  }

  Lines Run(const std::string& select, std::size_t query = 0) {
    if (select.find('?') == std::string::npos) return server_.Rows(select);
    return server_.Rows(select, {Value::Vector(rows_[kColdRows + query])});
  }

  // A figure of EXPLAIN ANALYZE.
  std::uint64_t Total(const std::string& select, const std::string& name) {
    const Reply reply =
        Must(select.find('?') == std::string::npos
                 ? server_.Run("EXPLAIN ANALYZE " + select)
                 : server_.Run("EXPLAIN ANALYZE " + select, {Value::Vector(rows_[kColdRows])}));
    std::string_view row = reply.rows.back();
    for (std::size_t i = 0; reply.columns.at(i).name != name; ++i) {
      row.remove_prefix(row.find(" | ") + 3);
    }
    return std::stoull(std::string(row));
  }

  std::uint64_t ColdTotal(const std::string& select, const std::string& name, int concurrency) {
    server_.Rows(fmt::format("SET effective_io_concurrency={}; SELECT uncache('t')", concurrency));
    return Total(select, name);
  }

  const Vectors rows_ = LowRank(kColdRows + 5, kColdDimension, 20, 1);
  // Tails are cut by their rows alone, so each run has the same few segments, which are walked.
  TestServer server_{{.merges = false, .tail_bytes_max = 1 << 20, .segment_rows_max = 5000},
                     std::size_t{64} << 20};
  const std::string knn_ = "SELECT id, knn_dist() FROM t WHERE knn(v, 10, ?)";
  const std::vector<std::string> selects_ = {
      knn_,
      "SELECT *, knn_dist() FROM t WHERE knn(v, 10, ?) AND price < 900",
      "SELECT id, knn_dist() FROM t WHERE knn(v, 10, ?, {fullscan=1})",
      "SELECT id, weight(), HIGHLIGHT() FROM t WHERE MATCH('\"all w7\" | w30*') FACET brand",
      "SELECT brand, COUNT(DISTINCT sku), SUM(price) FROM t WHERE n > m GROUP BY brand",
      "SELECT id, sku, v FROM t ORDER BY sku DESC LIMIT 300"};
};

TEST_P(ColdTable, AnswersAsAWarmOneDoesAtAnyConcurrency) {
  for (const std::string& select : selects_) {
    for (std::size_t query = 0; query < 2; ++query) {
      server_.Rows("SELECT prewarm('t')");
      const Lines warm = Run(select, query);
      for (const int concurrency : {0, 1, 5, 32}) {
        server_.Rows(fmt::format("SET effective_io_concurrency={}", concurrency));
        server_.Rows("SELECT uncache('t')");
        ASSERT_EQ(Run(select, query), warm) << select << " at " << concurrency;
      }
    }
  }
}

TEST_P(ColdTable, ReadsOnlyWhatItNeedsAndNothingOnceWarm) {
  const std::uint64_t bytes = std::stoull(server_.Rows("SELECT uncache('t')")[0]);
  EXPECT_GT(bytes, kColdRows * kColdDimension * sizeof(float));
  EXPECT_THAT(Total(knn_, "disk_bytes"), testing::AllOf(testing::Gt(0), testing::Lt(bytes / 5)));
  EXPECT_EQ(server_.Rows("SELECT prewarm('t')")[0], std::to_string(bytes));
  for (const std::string& select : selects_) EXPECT_EQ(Total(select, "reads"), 0) << select;
}

TEST_P(ColdTable, WaitsFarLessOftenWithLookAhead) {
  for (const std::string& select : {knn_, selects_[2], selects_[5]}) {
    const std::uint64_t serial = ColdTotal(select, "waits", 0);
    EXPECT_EQ(ColdTotal(select, "reads", 0), serial);
    EXPECT_LT(3 * ColdTotal(select, "waits", 32), serial) << select;
  }
  EXPECT_EQ(ColdTotal(knn_, "depth", 4), 4);
}

INSTANTIATE_TEST_SUITE_P(Accesses, ColdTable, testing::Values("mmap", "file"));

TEST(KeyOrder, ReadsNoSegmentBeyondItsLimit) {
  TestServer server({.merges = false});
  server.Rows("CREATE TABLE t(body text)");
  for (const char* rows : {"(1,'a'),(3,'a')", "(2,'a'),(5,'a')", "(7,'a'),(9,'a')"}) {
    server.Rows(fmt::format("INSERT INTO t VALUES {}; FLUSH RAMCHUNK t", rows));
  }
  const std::string select = "SELECT id FROM t WHERE MATCH('a') ORDER BY id LIMIT ";
  EXPECT_THAT(server.Rows(select + "9"), testing::ElementsAre("1", "2", "3", "5", "7", "9"));
  const auto skipped = [&](const char* limit) {
    return std::ranges::count_if(
        server.Rows("EXPLAIN ANALYZE " + select + limit),
        [](const auto& part) { return part.find("| skip |") != part.npos; });
  };
  EXPECT_EQ(skipped("3"), 1);
  EXPECT_EQ(skipped("5"), 0);
}

TEST(WideRows, AreFilteredAndGroupedThoughABlockOfThemOutgrowsThePageCache) {
  constexpr std::size_t kColumns = 700;
  constexpr std::size_t kRows = 4200;
  constexpr std::size_t kBudget = std::size_t{128} << 20;
  TestServer server({}, kBudget);
  std::string columns;
  for (std::size_t i = 0; i < kColumns; ++i) columns += fmt::format("c{} bigint, ", i);
  server.Rows(fmt::format(
      "CREATE TABLE t({}n int, tag string) engine='rowwise' access_columnar_attrs='file'",
      columns));
  Random random(1);
  for (std::size_t row = 0; row < kRows; ++row) {
    std::string cells;
    for (std::size_t i = 0; i < kColumns; ++i) cells += fmt::format("{},", random.Next() >> 1);
    server.Rows(fmt::format("INSERT INTO t VALUES ({}, {}{}, 't{}')", row + 1, cells,
                            row * 7919 % kRows, row % 3));
  }
  server.OptimizeAll();
  Reservation others(server.memory(), MemoryUse::kQueries);
  others.Set(kBudget - (std::size_t{17} << 20));
  server.Rows("SELECT uncache('t')");
  EXPECT_EQ(server.Rows("SELECT COUNT(*) FROM t WHERE n BETWEEN 100 AND 1099"), Lines{"1000"});
  EXPECT_EQ(server.Rows("SELECT tag, COUNT(*) FROM t WHERE c7 >= 0 AND n != 0 GROUP BY tag "
                        "ORDER BY tag"),
            (Lines{"t0 | 1399", "t1 | 1400", "t2 | 1400"}));
}

}  // namespace
}  // namespace winnow
