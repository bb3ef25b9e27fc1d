// Random filters, sorts and aggregates must give what SQLite gives for the same rows.
#include <sqlite3.h>

#include "base/random.h"
#include "expr/format.h"
#include "sql/test_server.h"
#include "support/check.h"

namespace winnow {
namespace {

class Sqlite {
 public:
  Sqlite() { EXPECT_EQ(sqlite3_open(":memory:", &database_), SQLITE_OK); }
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() { sqlite3_close(database_); }

  Lines Rows(const std::string& sql) {
    sqlite3_stmt* prepared = nullptr;
    sqlite3_prepare_v2(database_, sql.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared,
                                                                          sqlite3_finalize);
    Lines rows;
    int step = 0;
    while ((step = sqlite3_step(prepared)) == SQLITE_ROW) {
      std::string& row = rows.emplace_back();
      for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
        row += (column == 0 ? "" : " | ") + TextOf(prepared, column);
      }
    }
    if (step != SQLITE_DONE) throw std::runtime_error(sql + ": " + sqlite3_errmsg(database_));
    return rows;
  }
  std::uint64_t changes() { return sqlite3_changes(database_); }

 private:
  static std::string TextOf(sqlite3_stmt* row, int column) {
    const int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL) return "NULL";
    if (type == SQLITE_FLOAT) return ToText(Value::Double(sqlite3_column_double(row, column)));
    const std::string text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
    return text.empty() ? "(empty)" : text;
  }

  sqlite3* database_ = nullptr;
};

// Writes SQL that both dialects read alike. Reals are quarters, so their sums are exact in any
// order.
class Writer {
 public:
  static constexpr int kIds = 3000;

  explicit Writer(std::uint64_t seed) : random_(seed) {}

  int Below(int bound) { return static_cast<int>(random_.Below(bound)); }

  // The column `c` follows the id, so that whole blocks can be skipped by their ranges.
  std::string Row(int id) {
    return Fill("(@,@,@,@,@,@,@,@)",
                {std::to_string(id), OrNull(std::to_string(Below(8))),
                 OrNull(std::to_string(Below(2001) - 1000)), std::to_string(id / 100 + Below(2)),
                 OrNull(Real()), OrNull(Real()), OrNull(Text()), OrNull(std::to_string(Below(2)))});
  }

  std::string Condition(int depth = 3) {
    switch (depth == 0 ? 9 : Below(10)) {
      case 0:
      case 1:
        return Fill("(@ AND @)", {Condition(depth - 1), Condition(depth - 1)});
      case 2:
        return Fill("(@ OR @)", {Condition(depth - 1), Condition(depth - 1)});
      case 3:
        return Fill("(@ OR NOT @ AND @)", {Condition(depth - 1), Condition(depth - 1), Test()});
      case 4:
        return "NOT " + Condition(depth - 1);
      default:
        return Test();
    }
  }

  std::string Write() {
    const std::string some = Fill("id % 7 = @ AND @", {std::to_string(Below(7)), Condition(1)});
    const std::string one = fmt::format("id = {}", 1 + Below(kIds));
    switch (Below(6)) {
      case 0:
        return "DELETE FROM t WHERE " + (Below(2) == 0 ? one : "id % 3 = 0 AND " + some);
      case 1:
        return Fill("UPDATE t SET g = g + @, s = @ WHERE @", {Small(), OrNull(Text()), some});
      case 2:
        return Fill("UPDATE t SET c = @, f = @ WHERE @", {Small(), OrNull(Real()), one});
      case 3:
        return Fill("UPDATE t SET u = @, d = d - f WHERE @",
                    {OrNull(std::to_string(Below(12))), some});
      default: {
        std::string sql = "REPLACE INTO t VALUES " + Row(1 + Below(kIds));
        for (int more = Below(20); more > 0; --more) sql += ',' + Row(1 + Below(kIds));
        return sql;
      }
    }
  }

  std::string Select() {
    const std::string from = " FROM t WHERE " + Condition();
    if (Below(3) == 0) {
      return Fill(
                 "SELECT count(*), count(@), sum(@), min(@), max(@), avg(@), sum(f), min(d), "
                 "max(d)",
                 {Column(), Integer(), Integer(), Integer(), Integer()}) +
             from;
    }
    std::string order;
    for (int keys = Below(3); keys > 0; --keys) {
      order += Fill("@@@, ", {Below(4) == 0 ? "g % 5 + u" : Column(), Pick({"", " ASC", " DESC"}),
                              Pick({"", "", " NULLS FIRST", " NULLS LAST"})});
    }
    return Fill("SELECT id, s, d, @@ ORDER BY @id@ LIMIT @ OFFSET @",
                {Integer(), from, order, Pick({"", " DESC"}), Pick({"1", "10", "100", "5000"}),
                 Pick({"0", "0", "3", "1100"})});
  }

 private:
  // Braces fix the order in which the parts are drawn, so a seed replays under any compiler.
  static std::string Fill(std::string_view form, std::initializer_list<std::string> parts) {
    std::string text;
    const std::string* part = parts.begin();
    for (const char c : form) c == '@' ? text += * part++ : text += c;
    return text;
  }

  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  std::string OrNull(const std::string& value) { return Below(8) == 0 ? "NULL" : value; }
  std::string Small() { return std::to_string(Below(36) - 3); }
  std::string Real() { return fmt::format("{:.2f}", (Below(401) - 200) / 4.0); }
  std::string Text() {
    return Fill("'@@'", {Pick({"", "a", "A", "ab", "B", "b_", "Zé"}),
                         Below(3) == 0 ? std::to_string(Below(300)) : ""});
  }
  std::string Column() { return Pick({"id", "u", "g", "c", "f", "d", "s", "b"}); }

  std::string ConstantFor(const std::string& column) {
    if (column == "s") return Text();
    if (Below(40) == 0)
      return Pick({"NULL", "9223372036854775807", "-9223372036854775807", "1e30"});
    if (column == "f" || column == "d" || Below(8) == 0) return Below(4) == 0 ? Small() : Real();
    if (column == "id" || column == "g") return std::to_string(Below(kIds + 1000) - 1000);
    return column == "c" ? Small() : std::to_string(Below(column == "b" ? 3 : 10));
  }

  std::string Integer(int depth = 2) {
    switch (depth == 0 ? 9 : Below(10)) {
      case 0:
        return Fill("(@ @ @)",
                    {Integer(depth - 1), Pick({"+", "-", "*", "%"}), Integer(depth - 1)});
      case 1:
        return Fill("abs(@ - @)", {Integer(depth - 1), Small()});
      case 2:
        return Fill("coalesce(@, @)", {Integer(depth - 1), Integer(depth - 1)});
      case 3:
        return Fill("CASE WHEN @ THEN @ ELSE @ END", {Condition(0), Integer(depth - 1), Small()});
      default:
        return Pick({"id", "u", "g", "c"});
    }
  }

  std::string Test() {
    const std::string column = Column();
    const std::string compared = Pick({"=", "!=", "<", "<=", ">", ">="});
    const std::string negation = Pick({"", "", " NOT"});
    switch (Below(10)) {
      case 0:
        return Fill("@ IS@ NULL", {column, negation});
      case 1:
        return Fill("@@ IN (@,@,@)", {column, negation, ConstantFor(column), ConstantFor(column),
                                      ConstantFor(column)});
      case 2:
        return Fill("@@ BETWEEN @ AND @",
                    {column, negation, ConstantFor(column), ConstantFor(column)});
      case 3:
        return Fill("s@ LIKE '@'", {negation, Pick({"a%", "%1%", "_", "b_", "%", "z_2%"})});
      case 4:
        return Fill("@ @ @", {Integer(), compared, Pick({"u", "f", "d", "b", "10"})});
      case 5:
        return Fill("@ @ @", {ConstantFor(column), compared, column});
      default:
        return Fill("@ @ @", {column, compared, ConstantFor(column)});
    }
  }

  Random random_;
};

class SqliteOracle : public testing::TestWithParam<int> {
 protected:
  void Write(const std::string& sql) {
    sqlite_.Rows(sql);
    const Result<Reply> reply = server_.Run(sql);
    ASSERT_TRUE(reply) << sql << ": " << reply.error().message;
    ASSERT_EQ(reply->affected_rows, sqlite_.changes()) << sql;
  }

  void Churn() {
    for (int i = 0; i < 12; ++i) Write(writer_.Write());
  }

  void Compare(std::string_view stage) {
    std::size_t rows = 0;
    for (int i = 0; i < 60 && !HasFailure(); ++i) {
      const std::string sql = writer_.Select();
      const Lines expected = sqlite_.Rows(sql);
      ASSERT_EQ(server_.Rows(sql), expected) << stage << ": " << sql;
      rows += expected.size();
    }
    EXPECT_GT(rows, 100U);
  }

  TestServer server_{{.merges = false}};
  Sqlite sqlite_;
  Writer writer_{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(SqliteOracle, Agrees) {
  sqlite_.Rows(
      "CREATE TABLE t(id INTEGER PRIMARY KEY, u INT, g INT, c INT, f REAL, d REAL, "
      "s TEXT COLLATE NOCASE, b INT)");
  server_.Rows(fmt::format(
      "CREATE TABLE t(u int, g bigint {}, c bigint, f float, d double, s string, b bool) "
      "engine='{}'",
      GetParam() % 4 < 2 ? "" : "engine='columnar'", GetParam() % 2 == 0 ? "rowwise" : "columnar"));
  // Three segments and a tail, each with deletes and patches.
  for (const auto& [first, last] : {std::pair(1, 2200), {2201, 2700}, {2701, 2710}, {2711, 3000}}) {
    server_.FlushAll();
    std::string sql = "REPLACE INTO t VALUES " + writer_.Row(first);
    for (int id = first + 1; id <= last; ++id) sql += ',' + writer_.Row(id);
    Write(sql);
    Churn();
  }
  Compare("with a tail");

  sqlite_.Rows("BEGIN");
  server_.Rows("BEGIN");
  Churn();
  Compare("within a transaction");
  const char* ending = GetParam() % 3 == 0 ? "ROLLBACK" : "COMMIT";
  sqlite_.Rows(ending);
  server_.Rows(ending);

  server_.LosePower();
  Compare("after a loss of power");
  server_.OptimizeAll();
  Churn();
  Compare("after a merge");
}

INSTANTIATE_TEST_SUITE_P(Seeds, SqliteOracle, testing::Range(0, 6));

}  // namespace
}  // namespace winnow
