// Runs the files in cases/. A file is records with blank lines between them, and # starts a
// comment:
//
//   statement ok [N]      SQL follows, which must succeed, and affect N rows.
//   statement error       SQL, a line of ----, and a part of the error's message.
//   query [headings]      SQL, ----, and the rows, perhaps after a line of the columns' names.
//   statement waits       SQL that must be waiting for a lock when Execute() returns.
//   resume ok [N] | resume error     How that ends. An error's part follows a line of ----.
//   connection NAME       Whose the next records are. The first is "a".
//   flush | restart | power_loss
//
// Of several statements in a record, the last is judged. Each file runs on both layouts, under
// every Upheaval and with either access, and must give the same answers in all.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "sql/lexer.h"
#include "sql/syntax.h"
#include "sql/test_server.h"
#include "support/check.h"

namespace winnow {
namespace {

// What is done between records. Nothing restarts while a transaction is open.
enum class Upheaval : std::uint8_t {
  kNone,
  kFlush,    // After every write.
  kRestart,  // Before a query that follows a write.
  kAll,      // A flush or a merge after some writes, and the power is lost before such a query.
};

struct Record {
  std::size_t line = 0;
  std::string command;
  std::string sql;
  Lines expected;
};

std::filesystem::path Folder() {
  return std::filesystem::path(WINNOW_SOURCE_DIR) / "tests/sql/cases";
}

std::vector<Record> ReadRecords(const std::string& name) {
  std::ifstream file(Folder() / (name + ".test"));
  std::vector<Record> records;
  enum class Part : std::uint8_t { kBetween, kSql, kExpected } part = Part::kBetween;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (line.empty()) {
      part = Part::kBetween;
    } else if (part == Part::kBetween) {
      if (line[0] == '#') continue;
      records.push_back({number, line, {}, {}});
      part = Part::kSql;
    } else if (part == Part::kExpected) {
      records.back().expected.push_back(line);
    } else if (line == "----") {
      part = Part::kExpected;
    } else {
      records.back().sql += (records.back().sql.empty() ? "" : "\n") + line;
    }
  }
  return records;
}

class CaseRunner {
 public:
  CaseRunner(bool columnar, Upheaval upheaval, Access access = Access::kMapped)
      : columnar_(columnar), upheaval_(upheaval), server_({.access = access}) {}
  // A file that failed may have left statements waiting.
  ~CaseRunner() {
    for (auto& [name, outcome] : waiting_) {
      server_.session(name).Cancel();
      outcome.wait();
    }
  }

  void Run(const Record& record) {
    const std::string& command = record.command;
    if (command.starts_with("connection ")) {
      connection_ = command.substr(command.find(' ') + 1);
    } else if (command == "flush") {
      server_.FlushAll();
    } else if (command == "restart" || command == "power_loss") {
      command == "restart" ? server_.Restart() : server_.LosePower();
      settings_.clear();
    } else if (command == "statement waits") {
      auto& outcome = waiting_[connection_] = StartSql(session(), record.sql);
      ASSERT_EQ(outcome.wait_for(Duration::zero()), std::future_status::timeout);
    } else if (command.starts_with("resume ")) {
      ASSERT_TRUE(waiting_.contains(connection_));
      Judge(record, ReadReply(waiting_.extract(connection_).mapped().get()));
    } else if (command.starts_with("statement ")) {
      const Result<Reply> reply = RunSql(session(), WithLayout(record.sql));
      Judge(record, reply);
      if (reply && record.sql.starts_with("SET ")) settings_.emplace_back(connection_, record.sql);
      AfterWrite();
    } else {
      ASSERT_THAT(command, testing::AnyOf("query", "query headings"));
      BeforeQuery();
      Judge(record, RunSql(session(), record.sql));
    }
  }

  [[nodiscard]] bool IsWaiting() const { return !waiting_.empty(); }

 private:
  Session& session() { return server_.session(connection_); }

  // Gives a layout to each table that names none.
  [[nodiscard]] std::string WithLayout(std::string sql) const {
    for (std::size_t at = 0; columnar_ && at < sql.size();) {
      const Result<ParsedStatement> parsed = ParseStatement(sql, at);
      if (!parsed) break;
      const auto* definition = std::get_if<sql::Definition>(&parsed->statement->body);
      const auto* create = std::get_if<sql::CreateTable>(definition);
      if (create != nullptr && create->like.empty() &&
          std::ranges::count(create->properties, "engine", &sql::Property::name) == 0) {
        const std::string& text = parsed->statement->text;
        sql.insert(sql.find(text, at) + text.size(), " engine='columnar'");
      } else {
        at = parsed->end;
      }
    }
    return sql;
  }

  void AfterWrite() {
    ++writes_;
    is_fresh_ = false;
    if (upheaval_ == Upheaval::kFlush || (upheaval_ == Upheaval::kAll && writes_ % 2 == 0)) {
      server_.FlushAll();
    }
    if (upheaval_ == Upheaval::kAll && writes_ % 5 == 0) server_.OptimizeAll();
  }

  void BeforeQuery() {
    if (upheaval_ < Upheaval::kRestart || is_fresh_ || IsWaiting() || server_.HasTransaction())
      return;
    upheaval_ == Upheaval::kRestart ? server_.Restart() : server_.LosePower();
    for (const auto& [name, sql] : settings_) Must(RunSql(server_.session(name), sql));
    is_fresh_ = true;
  }

  static void Judge(const Record& record, const Result<Reply>& reply) {
    if (record.command.ends_with(" error")) {
      ASSERT_EQ(record.expected.size(), 1U);
      ASSERT_FALSE(reply) << "it succeeded";
      EXPECT_THAT(reply.error().message, testing::HasSubstr(record.expected[0]));
      return;
    }
    ASSERT_TRUE(reply) << reply.error().message;
    if (const std::size_t count = record.command.find("ok "); count != std::string::npos) {
      EXPECT_EQ(std::to_string(reply->affected_rows), record.command.substr(count + 3));
    }
    std::string actual, expected;
    if (record.command == "query headings") {
      for (const ResultColumn& column : reply->columns) {
        actual += column.name + (&column == &reply->columns.back() ? "\n" : " | ");
      }
    }
    for (const std::string& row : reply->rows) actual += row + '\n';
    for (const std::string& row : record.expected) expected += row + '\n';
    EXPECT_EQ(actual, expected);
  }

  const bool columnar_;
  const Upheaval upheaval_;
  TestServer server_;
  std::string connection_ = "a";
  std::map<std::string, std::future<Result<Outcome>>> waiting_;
  std::vector<std::pair<std::string, std::string>> settings_;  // To repeat after a restart.
  std::size_t writes_ = 0;
  bool is_fresh_ = true;
};

std::vector<std::string> CaseNames() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(Folder())) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class SqlCases : public testing::TestWithParam<std::string> {};

TEST_P(SqlCases, Pass) {
  const std::vector<Record> records = ReadRecords(GetParam());
  ASSERT_FALSE(records.empty());
  for (const auto& [upheaval, name] :
       {std::pair(Upheaval::kNone, "left alone"), std::pair(Upheaval::kFlush, "flushed"),
        std::pair(Upheaval::kRestart, "restarted"),
        std::pair(Upheaval::kAll, "under everything")}) {
    for (const bool columnar : {false, true}) {
      const bool is_cached = (upheaval == Upheaval::kAll) == columnar;
      CaseRunner runner(columnar, upheaval, is_cached ? Access::kCached : Access::kMapped);
      for (const Record& record : records) {
        SCOPED_TRACE(fmt::format("{}.test:{}, {}, {}: {}", GetParam(), record.line,
                                 columnar ? "columnar" : "rowwise", name, record.sql));
        runner.Run(record);
      }
      EXPECT_FALSE(runner.IsWaiting());
      if (HasFailure()) return;
    }
  }
}

// Drops, repeats or replaces a token of `sql`, or cuts the text short.
std::string Garble(const std::string& sql, const Lines& words, Random& random) {
  const std::size_t at = random.Below(sql.size() + 1);
  const sql::Token token = sql::NextToken(sql, at);
  const std::string& word = words[random.Below(words.size())];
  const std::array<std::string, 5> choices = {"", word, word, word + ' ' + std::string(token.text),
                                              fmt::format("{0} {0}", token.text)};
  if (random.Below(10) == 0) return sql.substr(0, at);
  return sql.substr(0, token.begin) + choices[random.Below(choices.size())] +
         sql.substr(token.end());
}

TEST_P(SqlCases, GetAnAnswerOrAnErrorWhenGarbled) {
  const std::vector<Record> records = ReadRecords(GetParam());
  Lines words = {"NULL", "*",       "?",  "()", "(1,2)",   "(0.5,1)",
                 "''",   "DEFAULT", "{}", "-1", "count(*)"};
  for (const Record& record : records) {
    for (sql::Token token = sql::NextToken(record.sql, 0); !token.text.empty();
         token = sql::NextToken(record.sql, token.end())) {
      words.emplace_back(token.text);
    }
  }
  TestServer server;
  Random random(records.size());
  std::size_t answered = 0;
  for (const Record& record : records) {
    for (int round = 0; round < 40; ++round) {
      const std::string sql = round == 0 ? record.sql : Garble(record.sql, words, random);
      const Result<Reply> reply = server.Run(sql);
      answered += reply ? 1 : 0;
      if (reply) continue;
      ASSERT_THAT(reply.error().code, testing::AnyOf(ErrorCode::kInvalidInput, ErrorCode::kNotFound,
                                                     ErrorCode::kExists, ErrorCode::kUnsupported))
          << sql << ": " << reply.error().message;
      ASSERT_EQ(Printable(reply.error().message), reply.error().message) << sql;
    }
  }
  EXPECT_GT(answered, records.size());
}

INSTANTIATE_TEST_SUITE_P(Files, SqlCases, testing::ValuesIn(CaseNames()),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace winnow
