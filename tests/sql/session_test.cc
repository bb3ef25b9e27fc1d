// What a case file cannot say: parameters, large tables, counted work, and other threads.
#include <gmock/gmock.h>

#include <thread>

#include "sql/common/limits.h"
#include "sql/test_server.h"
#include "support/check.h"
#include "support/vectors.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr auto kInvalid = ErrorCode::kInvalidInput;
constexpr auto kCancelled = ErrorCode::kCancelled;

// "(row(1)),(row(2)),..."
template <class Row>
std::string ValuesOf(std::size_t rows, const Row& row) {
  std::string values;
  for (std::size_t id = 1; id <= rows; ++id) values += (id == 1 ? "(" : ",(") + row(id) + ')';
  return values;
}

std::string LiteralOf(std::span<const float> vector) {
  std::string text;
  for (const float value : vector) text += fmt::format("{}{}", text.empty() ? '(' : ',', value);
  return text + ')';
}

Lines Split(std::string_view line) {
  Lines values;
  for (std::size_t at = 0; at <= line.size(); at += values.back().size() + 3) {
    values.emplace_back(line.substr(at, line.find(" | ", at) - at));
  }
  return values;
}

class SqlSession : public testing::Test {
 protected:
  void MakeNumbers(std::size_t rows) {
    server_.Rows("CREATE TABLE t(n int); INSERT INTO t VALUES " +
                 ValuesOf(rows, [](auto id) { return fmt::format("{},{}", id, id % 10); }));
  }

  std::uint64_t Figure(std::string_view show) {
    return std::stoull(Split(server_.Rows(show).at(0)).at(1));
  }

  TestServer server_{{.graph_nodes_min = 100}};
};

TEST_F(SqlSession, TakesParametersWhereverALiteralMayStand) {
  server_.Rows("CREATE TABLE t(s string, m multi, v float_vector knn_type='hnsw' knn_dims='2')");
  const Value vector = Value::Vector(std::vector{3.0F, 0.0F});
  const auto text = Value::String;
  const auto number = Value::Int;
  server_.Rows("INSERT INTO t VALUES (?,?,(?VEC?),(?VEC?)), (2,'?',?,?), (3,?,(?,?),?)",
               {number(1), text("it's"), text("2,1"), text("1.0,0"), text("(7)"), text("[2, 0]"),
                Value(), number(9), text("8"), vector});
  EXPECT_THAT(server_.Rows("SELECT id, s, m FROM t"),
              ElementsAre("1 | it's | 1,2", "2 | ? | 7", "3 | NULL | 8,9"));
  for (const Value& near : {vector, text("3,0"), text("(3.5,0)"), text(" [4e0,0] ")}) {
    EXPECT_THAT(server_.Rows("SELECT id FROM t WHERE knn(v,?,?,{ef=?}) AND id != ? LIMIT ?, ?",
                             {number(3), near, number(50), number(2), number(0), text("5")}),
                ElementsAre("3", "1"));
  }
  EXPECT_THAT(server_.Rows("SELECT id FROM t WHERE knn(v,1,?)", {number(1)}), ElementsAre("2"));
  EXPECT_THAT(server_.Rows("SELECT id FROM t WHERE id IN (?VEC?)", {text("3,1")}),
              ElementsAre("1", "3"));
  EXPECT_TRUE(Fails(server_.Run("SELECT ?, ?", {number(1)}), kInvalid, "has 2 parameters"));
  EXPECT_TRUE(Fails(server_.Run("SELECT id FROM t WHERE knn(v,1,?)", {Value()}), kInvalid, "NULL"));
  EXPECT_TRUE(Fails(server_.Run("SELECT id FROM t LIMIT ?", {Value()}), kInvalid, "LIMIT"));
}

TEST_F(SqlSession, DescribesAStatementAsTheSchemaIsNow) {
  server_.Rows("CREATE TABLE t(n int, j json, v float_vector knn_type='hnsw' knn_dims='2')");
  const auto describe = [&](const ParsedStatement& parsed) {
    Lines columns;
    for (const ResultColumn& column : Must(server_.session().Describe(*parsed.statement))) {
      columns.push_back(column.name + (column.is_uint32 ? " uint32" : ""));
    }
    return columns;
  };
  const ParsedStatement select =
      Must(ParseStatement("SELECT *, j[?] x FROM t WHERE knn(v,?,?) LIMIT ?"));
  EXPECT_THAT(describe(select), ElementsAre("id", "n uint32", "j", "v", "@knn_dist", "x"));
  server_.Rows("ALTER TABLE t MODIFY COLUMN n bigint");
  EXPECT_EQ(describe(select).at(1), "n");
  EXPECT_THAT(describe(Must(ParseStatement("SHOW TABLES LIKE ?"))), ElementsAre("Table", "Type"));
  EXPECT_THAT(describe(Must(ParseStatement("DELETE FROM t WHERE id = ?"))), ElementsAre());
}

TEST_F(SqlSession, RefusesTextThatIsNotUtf8) {
  server_.Rows("CREATE TABLE t(s string, j json); INSERT INTO t(id) VALUES (1)");
  EXPECT_TRUE(Fails(server_.Run("INSERT INTO t(s) VALUES ('é'),('\xc3')"), kInvalid,
                    "row 2: column 's': the text is not valid UTF-8"));
  EXPECT_TRUE(Fails(server_.Run("UPDATE t SET s = concat(s, '\xff') WHERE id = 1"), kInvalid,
                    "a string is not valid UTF-8"));
  EXPECT_TRUE(Fails(server_.Run("UPDATE t SET s = '\xff' WHERE id = 1"), kInvalid, "column 's'"));
  EXPECT_TRUE(
      Fails(server_.Run("UPDATE t SET j = '\"\xff\"' WHERE id = 1"), kInvalid, "column 'j'"));
  EXPECT_TRUE(Fails(server_.Run("CREATE TABLE `\xff`"), kInvalid, "not valid UTF-8"));
}

TEST_F(SqlSession, LimitsRowsOnlyAsItIsTold) {
  MakeNumbers(2500);
  EXPECT_EQ(server_.Rows("SELECT id FROM t").size(), 20U);
  EXPECT_EQ(server_.Rows("SELECT id FROM t ORDER BY n LIMIT 1200, 2000").size(), 1300U);
  EXPECT_EQ(server_.Rows("SELECT /*!40001 SQL_NO_CACHE */ * FROM t").size(), 2500U);
  EXPECT_EQ(server_.Rows("SELECT id FROM t LIMIT 100 OPTION max_matches=30").size(), 30U);
  EXPECT_EQ(server_.Rows("SET sql_select_limit = 50; SELECT id FROM t").size(), 50U);
  EXPECT_THAT(
      server_.Rows("SELECT id FROM t WHERE n < 9 LIMIT 2 OPTION cutoff=0; SELECT 1; SHOW META"),
      ElementsAre("total | 2", "total_found | 2250", "total_relation | eq", StartsWith("time | ")));
}

TEST_F(SqlSession, BoundsWhatAliasesExpandTo) {
  MakeNumbers(1);
  std::string doubling = "SELECT n a0", chain = "SELECT n a0", ids = "0";
  for (int i = 1; i < 300; ++i) {
    doubling += fmt::format(", a{0} + a{0} a{1}", i - 1, i);
    chain += fmt::format(", -(-(-(-(-(-(-(-a{}))))))) a{}", i - 1, i);
  }
  EXPECT_TRUE(Fails(server_.Run(doubling + " FROM t"), kInvalid, "20,000 terms"));
  EXPECT_TRUE(Fails(server_.Run(chain + " FROM t"), kInvalid, "200 levels"));
  for (std::size_t i = 1; i <= sql::kTermsMax; ++i) ids += fmt::format(",'{}'", i);
  EXPECT_THAT(server_.Rows("SELECT id FROM t WHERE id IN (" + ids + ")"), ElementsAre("1"));
}

TEST_F(SqlSession, ShowsAStatementThatRecreatesTheTable) {
  server_.Rows(
      "CREATE TABLE `a``b c`(id string engine='rowwise', `select` int not null, b bit(5), o bool, "
      "g bigint, ts timestamp, f float, d double, s string hash='0', t text, u text indexed, "
      "w string stored, x text indexed attribute, j json secondary_index='1', m multi, n multi64, "
      "p float_vector fast_fetch='0', v float_vector knn_type='hnsw' knn_dims='3' hnsw_m='8' "
      "hnsw_similarity='ip' hnsw_ef_construction='99' quantization='4bit') engine='columnar' "
      "rt_mem_limit='64M' access_secondary='MMAP' optimize_cutoff='3'");
  const auto stored = [&] {
    ByteWriter out;
    server_.store().Tables().at(0)->schema.Write(out);
    return std::string(AsText(out.bytes()));
  };
  const std::string before = stored();
  EXPECT_EQ(server_.store().Tables()[0]->schema.tail_bytes_max, 64U << 20);
  const std::string create = Split(server_.Rows("SHOW CREATE TABLE `a``b c`").at(0)).at(1);
  server_.Rows("DROP TABLE `a``b c`;" + create);
  EXPECT_EQ(stored(), before);
}

TEST_F(SqlSession, ServesAnImportedTable) {
  const Vectors vectors{2, {0, 0, 1, 0, 2, 0}};
  MemorySource source(vectors);
  ThreadPool pool(1);
  Must(server_.store().Import("Docs", source, {}, pool, {}));
  EXPECT_THAT(server_.Rows("SELECT * FROM docs WHERE knn(Embedding,1,0)"),
              ElementsAre("1 | 1.000000,0.000000 | 1.000000"));
  server_.Rows("ALTER TABLE DOCS ADD COLUMN title text; REPLACE INTO docs VALUES (0,'zero',(5,0))");
  EXPECT_EQ(Must(server_.Run("INSERT INTO docs(title) VALUES ('three')")).last_insert_id, 3U);
  server_.Rows("UPDATE docs SET title = 'two' WHERE id = 2; DELETE FROM docs WHERE id = 1");
  server_.Rows("FLUSH RAMCHUNK docs; OPTIMIZE TABLE docs OPTION sync=1; SHOW TABLE docs STATUS");
  EXPECT_THAT(server_.Rows("SELECT id, title FROM docs"),
              ElementsAre("0 | zero", "2 | two", "3 | three"));
  EXPECT_TRUE(Fails(server_.Run("CREATE TABLE docs"), ErrorCode::kExists, "'Docs'"));

  const std::string create = Split(server_.Rows("SHOW CREATE TABLE docs").at(0)).at(1);
  server_.Rows("TRUNCATE TABLE docs; DROP TABLE docs;" + create);
  EXPECT_THAT(server_.Rows("INSERT INTO docs(title) VALUES (''); SELECT id FROM docs"),
              ElementsAre("0"));
}

TEST_F(SqlSession, CountsEmptyStringsAmongManyOthers) {
  for (const char* engine : {"rowwise", "columnar"}) {
    server_.Rows(
        fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t(s string) engine='{}'", engine));
    server_.Rows("INSERT INTO t VALUES " + ValuesOf(5000, [](auto id) {
                   return fmt::format("{},'{}'", id, id % 2 == 0 ? "" : std::to_string(id % 601));
                 }));
    for (int round = 0; round < 2; ++round, server_.FlushAll()) {
      EXPECT_THAT(server_.Rows("SELECT count(*) FROM t WHERE s = ''"), ElementsAre("2500"));
      EXPECT_THAT(server_.Rows("SELECT count(*) FROM t WHERE s != ''"), ElementsAre("2500"));
    }
  }
}

TEST_F(SqlSession, GivesTheSameDigitsAfterAFlush) {
  const Vectors vectors = Gaussian(31, 512, 1);
  for (const char* metric : {"l2", "ip", "cosine"}) {
    server_.Rows(
        fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t(v float_vector knn_type='hnsw' "
                    "knn_dims='512' hnsw_similarity='{}')",
                    metric));
    server_.Rows("INSERT INTO t VALUES " + ValuesOf(30, [&](auto id) {
                   return fmt::format("{},{}", id, LiteralOf(vectors[id]));
                 }));
    const std::string select =
        "SELECT id, knn_dist(), v FROM t WHERE knn(v,30," + LiteralOf(vectors[0]) + ")";
    const Lines before = server_.Rows(select);
    ASSERT_EQ(before.size(), 20U);
    server_.FlushAll();
    EXPECT_EQ(server_.Rows(select), before);
  }
}

TEST_F(SqlSession, ExplainsTheWorkOfEachPart) {
  const Vectors vectors = Gaussian(3001, 8, 2);
  server_.Rows("CREATE TABLE t(n int, v float_vector knn_type='hnsw' knn_dims='8' hnsw_m='4')");
  server_.Rows("INSERT INTO t VALUES " + ValuesOf(3000, [&](auto id) {
                 return fmt::format("{},{},{}", id, id % 100, LiteralOf(vectors[id]));
               }));
  server_.Rows("OPTIMIZE TABLE t OPTION sync=1; INSERT INTO t VALUES (5000,7,(1,1,1,1,1,1,1,1))");
  const auto explain = [&](std::string_view more) {
    return Must(
        server_.Run(fmt::format("EXPLAIN ANALYZE SELECT id FROM t WHERE knn(v,3,{},{{ef=5}}){}",
                                LiteralOf(vectors[0]), more)));
  };
  const Reply all = explain("");
  ASSERT_THAT(all.rows, ElementsAre(HasSubstr(" | walk | 3000 | "), StartsWith("tail | scan "),
                                    StartsWith("total | NULL | 3001 | ")));
  const Lines walk = Split(all.rows[0]), tail = Split(all.rows[1]), total = Split(all.rows[2]);
  for (const std::size_t figure : {5, 6, 7, 9}) {
    EXPECT_GT(std::stoi(total[figure]), 0) << all.columns[figure].name;
    EXPECT_EQ(std::stoi(walk[figure]) + std::stoi(tail[figure]), std::stoi(total[figure]));
  }
  EXPECT_LT(std::stoi(walk[6]), 3000);

  const Lines few = Split(explain(" AND n = 7").rows[0]);
  EXPECT_THAT(few[1], StartsWith("scan "));
  // The planner's sample counts too.
  EXPECT_THAT(std::stoi(few[4]), testing::AllOf(testing::Ge(30), testing::Le(60)));
}

TEST_F(SqlSession, ShowsWhatIsStored) {
  MakeNumbers(100);
  EXPECT_GT(Figure("SHOW TABLE t STATUS LIKE 'ram_bytes'"), 0U);
  EXPECT_GT(Figure("SHOW STATUS LIKE 'memory_tails'"), 0U);
  server_.Rows("FLUSH RAMCHUNK t; DELETE FROM t WHERE n = 0; INSERT INTO t(n) VALUES (1)");
  EXPECT_THAT(server_.Rows("SHOW TABLE t STATUS WHERE Variable_name LIKE '%documents'"),
              ElementsAre("indexed_documents | 91", "killed_documents | 10", "ram_documents | 1",
                          "unlinked_documents | 0"));
  server_.Rows("OPTIMIZE TABLE t OPTION sync=1, cutoff=1");
  EXPECT_EQ(Figure("SHOW TABLE t STATUS LIKE 'disk_chunks'"), 1U);
  EXPECT_EQ(Figure("SHOW TABLE t STATUS LIKE 'killed%'"), 0U);
  EXPECT_EQ(Figure("SHOW STATUS LIKE 'commits'"), 4U);
}

TEST_F(SqlSession, DrawsOneRandomNumberForEachRow) {
  MakeNumbers(100);
  const Lines drawn = server_.Rows("SELECT rand() r FROM t ORDER BY r LIMIT 100");
  EXPECT_TRUE(std::ranges::is_sorted(drawn, {}, [](auto& text) { return std::stod(text); }));
  EXPECT_NE(drawn.front(), drawn.back());
  EXPECT_NE(server_.Rows("SELECT id FROM t ORDER BY rand()"),
            server_.Rows("SELECT id FROM t ORDER BY rand()"));
  EXPECT_EQ(server_.Rows("SELECT id FROM t ORDER BY rand(1)"),
            server_.Rows("SELECT id FROM t ORDER BY rand(1)"));
}

TEST_F(SqlSession, OpensATransactionOnlyWhenItNeedsOne) {
  MakeNumbers(1);
  Session& session = server_.session();
  server_.Rows("SET autocommit = 0; SELECT * FROM t");
  EXPECT_FALSE(session.in_transaction());
  server_.Rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t");
  EXPECT_TRUE(session.in_transaction());
  server_.Rows("COMMIT; SELECT * FROM t");
  EXPECT_FALSE(session.in_transaction());
  server_.Rows("DELETE FROM t WHERE id = 1");
  EXPECT_TRUE(session.in_transaction());
  session.Reset();
  EXPECT_TRUE(session.autocommit());
  EXPECT_THAT(server_.Rows("SELECT id FROM t"), ElementsAre("1"));
}

TEST_F(SqlSession, StopsAResultThatIsBeingRead) {
  MakeNumbers(5000);
  Session& reader = server_.session("reader");
  RowBatch batch;
  {
    const Outcome outcome = Must(StartSql(reader, "SELECT id FROM t LIMIT 5000").get());
    ASSERT_TRUE(Must(outcome.rows->Next(batch)));
    EXPECT_THAT(server_.Rows("SHOW PROCESSLIST WHERE Host = 'reader'"),
                ElementsAre(HasSubstr("SELECT id FROM t LIMIT 5000")));
    server_.Rows(fmt::format("KILL QUERY {}", reader.id()));
    EXPECT_TRUE(Fails(outcome.rows->Next(batch), kCancelled, "cancelled"));
  }
  EXPECT_THAT(server_.Rows("SHOW PROCESSLIST WHERE Host = 'reader'"),
              ElementsAre(HasSubstr("Sleep")));

  // The time limit is one that a reader who dawdles is sure to pass.
  const Outcome late = Must(StartSql(reader, "SELECT id FROM t OPTION max_query_time=1").get());
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_TRUE(Fails(late.rows->Next(batch), kCancelled, "time limit of 1 ms"));
}

TEST_F(SqlSession, KillEndsAWaitThreaded) {
  MakeNumbers(2);
  int disconnects = 0;
  const std::unique_ptr<Session> waiter = server_.engine().NewSession(
      {.address = "w", .disconnect = [&](const Error*) { ++disconnects; }});
  server_.Rows("BEGIN; DELETE FROM t WHERE id = 2");
  Must(RunSql(*waiter, "BEGIN; INSERT INTO t VALUES (3,3)"));
  for (const char* kind : {"QUERY", "CONNECTION"}) {
    EXPECT_EQ(disconnects, 0);
    auto outcome = StartSql(*waiter, "UPDATE t SET n = 9 WHERE TRUE");
    server_.Rows(fmt::format("KILL {} {}", kind, waiter->id()));
    EXPECT_TRUE(Fails(outcome.get(), kCancelled, "cancelled"));
    EXPECT_THAT(Must(RunSql(*waiter, "SELECT n FROM t")).rows, ElementsAre("1", "2", "3"));
  }
  EXPECT_EQ(disconnects, 1);
  EXPECT_TRUE(Fails(server_.Run("KILL 999"), kInvalid, "no connection 999"));
}

TEST_F(SqlSession, CancelEndsAWaitForAFlushThreaded) {
  MakeNumbers(2);
  // Until the gate opens, no thread is free to flush.
  constexpr int kMoreThanItsThreads = 16;
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  for (int i = 0; i < kMoreThanItsThreads; ++i) {
    server_.store().runtime().foreground.Post([opened] { opened.wait(); });
  }
  for (const char* sql : {"FLUSH RAMCHUNK t", "OPTIMIZE TABLE t OPTION sync=1"}) {
    auto outcome = StartSql(server_.session(), sql);
    server_.session().Cancel();
    EXPECT_TRUE(Fails(outcome.get(), kCancelled, "the work goes on"));
  }
  gate.set_value();
  server_.Rows("FLUSH RAMCHUNK t");
  EXPECT_EQ(Figure("SHOW TABLE t STATUS LIKE 'disk_chunks'"), 1U);
}

TEST_F(SqlSession, LosesNoIncrementThreaded) {
  MakeNumbers(2);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const std::unique_ptr<Session> session = server_.engine().NewSession({"worker"});
        for (int i = 0; i < 50; ++i) {
          Must(RunSql(*session,
                      "UPDATE t SET n = n + 1 WHERE id = 1; SHOW PROCESSLIST; BEGIN;"
                      "REPLACE INTO t SET n = n + 1 WHERE id = 2; COMMIT"));
        }
      });
    }
  }
  EXPECT_THAT(server_.Rows("SELECT n FROM t"), ElementsAre("201", "202"));
}

}  // namespace
}  // namespace winnow
