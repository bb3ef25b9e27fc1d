#include "cli/postgres_link.h"

#include "cli/output.h"
#include "cli/own_folder.h"
#include "sql/postgres/blocking_session.h"
#include "sql/postgres/types/codec.h"

namespace winnow {
namespace {

Result<void> StartRows(std::span<const pg::OutputColumn> columns, TextRows& rows) {
  std::vector<TextRows::Column> shown;
  for (const pg::OutputColumn& column : columns) {
    const bool is_number = !column.type.is_array && pg::InfoOf(column.type.id).category == 'N';
    shown.push_back({column.name, is_number});
  }
  return rows.Start(std::move(shown));
}

class PostgresLink final : public SqlLink {
 public:
  Result<void> Start(const std::string& data_dir) {
    WINNOW_TRY(folder_.Open(data_dir));
    WINNOW_ASSIGN(session_, pg::BlockingSession::Open(folder_.engine()));
    return {};
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::kPostgres; }

  Result<Completion> Run(std::string_view statement, TextRows& rows) override {
    const auto take = [&](auto columns, const RowBatch& batch, bool is_first) -> Result<void> {
      if (is_first) WINNOW_TRY(StartRows(columns, rows));
      return AddRows(columns, batch, rows);
    };
    const Result<std::uint64_t> count = session_->Run(statement, take, {});
    pg::Session& session = session_->session();
    for (const pg::Notice& notice : session.TakeNotices()) {
      Complain(fmt::format("{}: {}", notice.severity == "NOTICE" ? "notice" : "warning",
                           notice.what.message));
    }
    if (!count) return Fail(count.error());
    return Completion{*count, 0, session.status() != pg::TransactionStatus::kIdle};
  }

  void Cancel() override { session_->session().Cancel(); }
  [[nodiscard]] bool usable() const override { return true; }

  Result<void> Close() override {
    session_.reset();
    return folder_.Close();
  }

 private:
  Result<void> AddRows(std::span<const pg::OutputColumn> columns, const RowBatch& batch,
                       TextRows& rows) const {
    std::vector<std::string> texts(columns.size());
    std::vector<TextRows::Cell> cells(columns.size());
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const pg::Datum value = pg::Datum::Of(*batch.columns[i], row);
        cells[i].reset();
        if (value.is_null) continue;
        texts[i].clear();
        pg::AppendText(columns[i].type, value, session_->environment(), texts[i]);
        cells[i] = texts[i];
      }
      WINNOW_TRY(rows.Add(cells));
    }
    return {};
  }

  OwnFolder folder_;
  std::unique_ptr<pg::BlockingSession> session_;
};

}  // namespace

Result<std::unique_ptr<SqlLink>> OpenPostgresLink(const std::string& data_dir) {
  auto link = std::make_unique<PostgresLink>();
  const Result<void> started = link->Start(data_dir);
  if (started) return link;
  if (started.error().code == ErrorCode::kInUse && UnixClient::Connect(LocalSocketPath(data_dir))) {
    return Fail(ErrorCode::kInUse,
                "{} is in use by a server; stop that first, or connect psql to its --postgres-port",
                data_dir);
  }
  return Fail(started.error());
}

}  // namespace winnow
