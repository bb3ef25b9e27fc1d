#include "sql/test_server.h"

#include "expr/format.h"
#include "support/check.h"

namespace winnow {
namespace {

std::future<Result<Outcome>> Start(Session& session, std::shared_ptr<const Statement> statement,
                                   std::vector<Value> parameters) {
  const auto promise = std::make_shared<std::promise<Result<Outcome>>>();
  std::future<Result<Outcome>> future = promise->get_future();
  session.Execute(std::move(statement), std::move(parameters),
                  [promise](Result<Outcome> outcome) { promise->set_value(std::move(outcome)); });
  return future;
}

std::string LineOf(const RowBatch& batch, std::size_t row,
                   const std::vector<ResultColumn>& columns) {
  std::string line;
  EXPECT_EQ(batch.columns.size(), columns.size());
  for (std::size_t column = 0; column < batch.columns.size(); ++column) {
    const Value value = batch.columns[column]->Get(row);
    EXPECT_TRUE(value.is_null() || value.type() == columns[column].type) << columns[column].name;
    const std::string text = value.is_null() ? "NULL" : ToText(value);
    line += (column == 0 ? "" : " | ") + (text.empty() ? "(empty)" : text);
  }
  return line;
}

}  // namespace

std::future<Result<Outcome>> StartSql(Session& session, std::string_view sql,
                                      std::vector<Value> parameters) {
  return Start(session, Must(ParseStatement(sql)).statement, std::move(parameters));
}

Result<Reply> ReadReply(Result<Outcome> outcome) {
  if (!outcome) return Fail(outcome.error());
  Reply reply{{}, {}, outcome->affected_rows, outcome->last_insert_id};
  const std::unique_ptr<RowStream> rows = std::move(outcome->rows);
  if (rows) reply.columns = rows->columns();
  RowBatch batch;
  for (bool more = rows != nullptr; more;) {
    WINNOW_ASSIGN(more, rows->Next(batch));
    for (std::size_t row = 0; row < batch.rows; ++row) {
      reply.rows.push_back(LineOf(batch, row, reply.columns));
    }
    if (more || !rows->has_next_set()) continue;
    WINNOW_TRY(rows->NextSet());
    reply.columns = rows->columns();
    std::string heading = "facet:";
    for (const ResultColumn& column : reply.columns) heading += " " + column.name;
    reply.rows.push_back(std::move(heading));
    more = true;
  }
  return reply;
}

Result<Reply> RunSql(Session& session, std::string_view sql, const std::vector<Value>& parameters) {
  for (std::size_t at = 0;;) {
    WINNOW_ASSIGN(const ParsedStatement parsed, ParseStatement(sql, at));
    Result<Reply> reply = ReadReply(Start(session, parsed.statement, parameters).get());
    at = parsed.end;
    if (!reply || at == sql.size()) return reply;
  }
}

TestServer::TestServer(StoreOptions options, std::size_t memory_bytes)
    : options_(options), runtime_(memory_bytes) {
  Open();
}

Session& TestServer::session(const std::string& name) {
  std::unique_ptr<Session>& session = sessions_[name];
  if (!session) session = engine_->NewSession({name});
  return *session;
}

bool TestServer::HasTransaction() const {
  return std::ranges::any_of(sessions_, [](auto& named) { return named.second->in_transaction(); });
}

Lines TestServer::Rows(std::string_view sql, const std::vector<Value>& parameters) {
  Result<Reply> reply = Run(sql, parameters);
  if (!reply) reply = FailWithin(reply.error(), "{}", sql.substr(0, 500));
  return Must(std::move(reply)).rows;
}

void TestServer::FlushAll() {
  for (const Table& table : store_->Tables()) {
    Must(Await([&](Done done) { store_->Flush(table->name, std::move(done)); }));
  }
}

void TestServer::OptimizeAll() {
  for (const Table& table : store_->Tables()) {
    Must(Await([&](Done done) { store_->Optimize(table->name, 1, std::move(done)); }));
  }
}

void TestServer::Restart() {
  sessions_.clear();
  Must(store_->Close());
  Drop();
  Open();
}

void TestServer::LosePower() {
  Drop();
  runtime_.files().LosePower(nullptr);
  Open();
}

void TestServer::Open() {
  store_ = Must(Store::Open(runtime_.get(), "db", options_));
  engine_ = std::make_unique<SqlEngine>(*store_, SqlOptions{.version = "1.2.3"});
}

void TestServer::Drop() {
  sessions_.clear();
  engine_.reset();
  store_.reset();
}

}  // namespace winnow
