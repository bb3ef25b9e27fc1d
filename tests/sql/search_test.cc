// Text searches of tables with several segments, deletes and a tail, against their plain forms.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "base/random.h"
#include "sql/test_server.h"
#include "support/check.h"

namespace winnow {
namespace {

class Searches : public testing::Test {
 protected:
  static constexpr int kBatches = 4;
  static constexpr int kBatchRows = 1500;

  // The last batch stays in the tail, with its keys in no order.
  Searches() {
    server_.Rows(
        "CREATE TABLE t(a text, b text, n int, v float_vector knn_type='hnsw' knn_dims='2')");
    for (int batch = 0; batch < kBatches; ++batch) {
      server_.FlushAll();
      std::string sql = "REPLACE INTO t VALUES ";
      for (int row = 0; row < kBatchRows; ++row) {
        sql += fmt::format("{}({},'{}','{}',{},({},{}))", row == 0 ? "" : ",",
                           1 + random_.Below(20'000), Words(4, " "), Words(12, " "),
                           random_.Below(10), random_.Below(1000), random_.Below(1000));
      }
      server_.Rows(sql);
    }
    server_.Rows("DELETE FROM t WHERE id % 7 = 0; UPDATE t SET n = 3 WHERE id % 11 = 0");
  }

  // Up to `most`, of which a few are common.
  std::string Words(std::uint64_t most, std::string_view between) {
    std::string text;
    for (std::uint64_t left = 1 + random_.Below(most); left > 0; --left) {
      text += fmt::format("w{}{}", random_.Below(1 + random_.Below(60)), left > 1 ? between : "");
    }
    return text;
  }

  // A merge between two queries would drop deleted rows, and so change the scores.
  TestServer server_{StoreOptions{.merges = false}};
  Random random_{1};
};

TEST_F(Searches, TheBestRowsAreThoseOfAFullSort) {
  std::size_t rows = 0;
  for (int round = 0; round < 48; ++round) {
    const std::string match =
        round % 3 == 2 ? '"' + Words(2, " ") + '"' : Words(3, round % 3 == 0 ? " " : " | ");
    const auto run = [&, limit = 1 + random_.Below(30), least = random_.Below(2) * 6,
                      then = random_.Below(2) == 0 ? ", n DESC" : ""](std::string_view score) {
      return server_.Rows(fmt::format(
          "SELECT id, weight() FROM t WHERE MATCH('{}') AND n >= {} ORDER BY {} DESC{} LIMIT 2, {} "
          "OPTION ranker={}, field_weights=(a=3)",
          match, least, score, then, limit,
          std::array{"okapi", "proximity_bm25", "bm25", "none"}[round % 4]));
    };
    const Lines best = run("weight()");
    ASSERT_EQ(best, run("weight() + 0")) << match;
    rows += best.size();
  }
  EXPECT_GT(rows, 400);
}

TEST_F(Searches, TextBeforeKnnFindsTheNearestMatches) {
  for (const char* match : {"w0", "w50", "w1 w2", "w3 -w0"}) {
    std::string ids;
    for (const std::string& id :
         server_.Rows(fmt::format("SELECT id FROM t WHERE MATCH('{}') LIMIT 100000", match))) {
      ids += (ids.empty() ? "" : ",") + id;
    }
    const auto nearest = [&](const std::string& condition) {
      return server_.Rows("SELECT id FROM t WHERE knn(v, 10, (500,500), {ef=500}) AND " +
                          condition);
    };
    const Lines found = nearest(fmt::format("MATCH('{}')", match));
    EXPECT_EQ(found.size(), 10);
    EXPECT_EQ(found, nearest("id IN (" + ids + ")")) << match;
  }
}

TEST_F(Searches, AFusionAddsUpTheRanksOfItsLegs) {
  const std::string text = "MATCH('w5 | w9')";
  const std::string knn = "knn(v, 300, (1,2), {fullscan=1})";
  std::map<int, double> scores;
  for (const auto& [leg, weight] : {std::pair(text, 2.0), std::pair(knn, 1.0)}) {
    int rank = 0;
    for (const std::string& id :
         server_.Rows("SELECT id FROM t WHERE n < 5 AND " + leg + " LIMIT 300")) {
      scores[std::stoi(id)] += weight / (60 + ++rank);
    }
  }
  ASSERT_LT(scores.size(), 600);  // Some row is in both.
  std::vector<std::pair<int, double>> ranked(scores.begin(), scores.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<int, double>::second);
  Lines expected;
  for (const auto& [id, score] : std::span(ranked).first(50))
    expected.push_back(std::to_string(id));
  EXPECT_EQ(server_.Rows("SELECT id FROM t WHERE n < 5 AND " + text + " AS words AND " + knn +
                         " LIMIT 50 OPTION fusion_method='rrf', fusion_weights=(words=2)"),
            expected);
}

TEST(Match, InputPastALimitIsRefused) {
  TestServer server;
  server.Rows("CREATE TABLE t(f text); INSERT INTO t VALUES (1, 'a')");
  const auto repeated = [](std::string_view piece) {
    std::string text;
    for (int i = 0; i < 100'000; ++i) text += piece;
    return text + "a";
  };
  const auto run = [&](std::string match) {
    return server.Run("SELECT id FROM t WHERE MATCH(?)", {Value::String(std::move(match))});
  };
  for (const char* piece : {"(", "-(", "a NEAR/1 ", "a MAYBE a | "}) {
    EXPECT_TRUE(Fails(run(repeated(piece)), ErrorCode::kInvalidInput, "64 levels")) << piece;
  }
  EXPECT_TRUE(Fails(run('"' + repeated("(")), ErrorCode::kInvalidInput, "64 levels"));
  for (const char* piece : {"a ", "a | "}) {
    EXPECT_TRUE(Fails(run(repeated(piece)), ErrorCode::kInvalidInput, "4096 words")) << piece;
  }
  EXPECT_TRUE(Fails(run("a\xff"), ErrorCode::kInvalidInput, "UTF-8"));
}

TEST(Match, AnyTextGetsAnAnswerOrAnError) {
  TestServer server;
  server.Rows(
      "CREATE TABLE t(f text, g text) min_infix_len=2 stopwords_list='b'; "
      "INSERT INTO t VALUES (1, 'a b aa', 'c a')");
  const auto pieces = std::to_array<std::string_view>(
      {"a",   "b",  "c",  " ",        " ",           " ",       "(",  ")", "|", "-",
       "\"",  "\"", "*",  "?",        "~",           "/",       "1",  "^", "$", "=",
       "@f ", "@",  "<<", " NEAR/2 ", " NOTNEAR/1 ", " MAYBE ", "\\", "é", "[", "."});
  Random random(2);
  int answered = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string match;
    for (std::uint64_t left = random.Below(9); left > 0; --left) {
      match += pieces[random.Below(pieces.size())];
    }
    const Result<Reply> reply =
        server.Run("SELECT weight(), highlight() FROM t WHERE MATCH(?)", {Value::String(match)});
    answered += reply ? 1 : 0;
    if (!reply) {
      EXPECT_THAT(reply.error().code,
                  testing::AnyOf(ErrorCode::kInvalidInput, ErrorCode::kUnsupported));
    }
  }
  EXPECT_GT(answered, 1000);
}

// Manticore's report 2890: the top group was wrong among many.
TEST(Groups, TheTopOfManyIsExact) {
  TestServer server;
  server.Rows("CREATE TABLE t(g int)");
  std::string sql = "INSERT INTO t VALUES (1,1)";
  for (int g = 2; g <= 200'000; ++g) sql += fmt::format(",({0},{0})", g);
  server.Rows(sql + "; FLUSH RAMCHUNK t; INSERT INTO t VALUES (200001,123456)");
  EXPECT_EQ(server.Rows("SELECT g,count(*) c FROM t GROUP BY g ORDER BY c DESC LIMIT 1"),
            Lines{"123456 | 2"});
}

}  // namespace
}  // namespace winnow
