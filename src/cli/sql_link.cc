#include "cli/sql_link.h"

#include <future>
#include <tuple>

#include "cli/own_folder.h"
#include "cli/postgres_link.h"
#include "expr/format.h"
#include "server/server.h"
#include "sql/result_reader.h"

namespace winnow {
namespace {

Result<void> Drain(ResultReader& stream, TextRows& rows) {
  std::vector<TextRows::Column> columns;
  for (const ResultColumn& column : stream.columns()) {
    const bool is_number = column.type != Type::kNull && HoldingOf(column.type) != Holding::kBytes;
    columns.push_back({column.name, is_number});
  }
  std::vector<std::string> texts(columns.size());
  std::vector<TextRows::Cell> cells(columns.size());
  while (stream.has_more()) {
    WINNOW_TRY(stream.Fill());
    if (stream.TakeHeading()) WINNOW_TRY(rows.Start(columns));
    for (; stream.has_row(); stream.NextRow()) {
      const std::size_t row = stream.row();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const Batch& values = *stream.batch().columns[i];
        cells[i].reset();
        if (values.type == Type::kNull || values.nulls[row] != 0) continue;
        texts[i].clear();
        AppendText(values, row, texts[i]);
        cells[i] = texts[i];
      }
      WINNOW_TRY(rows.Add(cells));
    }
  }
  return {};
}

class OwnLink final : public SqlLink {
 public:
  Result<void> Start(const std::string& data_dir) {
    WINNOW_TRY(folder_.Open(data_dir));
    session_ = folder_.engine().NewSession({"localhost"});
    return {};
  }

  Result<Completion> Run(std::string_view statement, TextRows& rows) override {
    WINNOW_ASSIGN(const ParsedStatement parsed, ParseStatement(statement));
    const auto promise = std::make_shared<std::promise<Result<Outcome>>>();
    std::future<Result<Outcome>> future = promise->get_future();
    session_->Execute(parsed.statement, {},
                      [promise](Result<Outcome> done) { promise->set_value(std::move(done)); });
    WINNOW_ASSIGN(Outcome outcome, future.get());
    if (outcome.rows != nullptr) {
      ResultReader stream(std::move(outcome.rows));
      WINNOW_TRY(Drain(stream, rows));
      while (stream.has_next_set()) {
        WINNOW_TRY(stream.NextSet());
        WINNOW_TRY(Drain(stream, rows));
      }
    }
    return Completion{outcome.affected_rows, session_->warning_count(), session_->in_transaction()};
  }

  void Cancel() override { session_->Cancel(); }
  [[nodiscard]] bool usable() const override { return true; }

  Result<void> Close() override {
    session_.reset();
    return folder_.Close();
  }

 private:
  OwnFolder folder_;
  std::unique_ptr<Session> session_;
};

class ServerLink final : public SqlLink {
 public:
  ServerLink(std::string socket_path, std::unique_ptr<mysql::Client> client)
      : socket_path_(std::move(socket_path)), client_(std::move(client)) {}

  Result<Completion> Run(std::string_view statement, TextRows& rows) override {
    return client_->Query(statement, rows);
  }

  // If this fails, the server has gone, and the statement is about to say so.
  void Cancel() override {
    const Result<std::unique_ptr<mysql::Client>> other = mysql::Client::Connect(socket_path_);
    NoRows none;
    if (other) {
      std::ignore = (*other)->Query(fmt::format("KILL QUERY {}", client_->connection_id()), none);
    }
  }

  [[nodiscard]] bool usable() const override { return client_->usable(); }
  Result<void> Close() override { return {}; }

 private:
  struct NoRows final : TextRows {
    Result<void> Start(std::vector<Column> /*columns*/) override { return {}; }
    Result<void> Add(std::span<const Cell> /*row*/) override { return {}; }
  };

  const std::string socket_path_;
  const std::unique_ptr<mysql::Client> client_;
};

}  // namespace

Result<std::unique_ptr<SqlLink>> SqlLink::Open(const std::string& data_dir, Dialect dialect) {
  if (dialect == Dialect::kPostgres) return OpenPostgresLink(data_dir);
  auto own = std::make_unique<OwnLink>();
  const Result<void> started = own->Start(data_dir);
  if (started) return own;
  // A folder that this user may not lock can still have a socket that this user may reach.
  const std::string socket_path = LocalSocketPath(data_dir);
  Result<std::unique_ptr<mysql::Client>> client = mysql::Client::Connect(socket_path);
  if (client) return std::make_unique<ServerLink>(socket_path, std::move(*client));
  const bool is_served =
      started.error().code == ErrorCode::kInUse && client.error().code != ErrorCode::kNotFound;
  return Fail(is_served ? client.error() : started.error());
}

Error ExplainIfServed(Error error, const std::string& data_dir) {
  if (error.code == ErrorCode::kInUse && UnixClient::Connect(LocalSocketPath(data_dir))) {
    error.message = fmt::format(
        "{} is in use by a server; stop that first, or go through it with `winnow sql` or a MySQL "
        "client",
        data_dir);
  }
  return error;
}

}  // namespace winnow
