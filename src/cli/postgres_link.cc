#include "cli/postgres_link.h"

#include <charconv>
#include <condition_variable>
#include <mutex>

#include "cli/output.h"
#include "cli/own_folder.h"
#include "sql/postgres/session.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow {
namespace {

// The number that a tag such as "INSERT 0 3" ends in, or 0.
std::uint64_t RowsOfTag(std::string_view tag) {
  std::uint64_t rows = 0;
  std::from_chars(tag.data() + (tag.rfind(' ') + 1), tag.data() + tag.size(), rows);
  return rows;
}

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
    const auto wake = [this] {
      const std::scoped_lock lock(mutex_);
      is_woken_ = true;
      woken_.notify_one();
    };
    WINNOW_ASSIGN(
        session_,
        pg::Session::Open(folder_.engine(),
                          {{"localhost", Protocol::kPostgres}, "winnow", "winnow", {}, wake}));
    return {};
  }

  [[nodiscard]] Dialect dialect() const override { return Dialect::kPostgres; }

  Result<Completion> Run(std::string_view statement, TextRows& rows) override {
    Result<Completion> done = RunAndCommit(statement, rows);
    for (const pg::Notice& notice : session_->TakeNotices()) {
      Complain(fmt::format("{}: {}", notice.severity == "NOTICE" ? "notice" : "warning",
                           notice.what.message));
    }
    if (!done) session_->Abort();
    return done;
  }

  void Cancel() override { session_->Cancel(); }
  [[nodiscard]] bool usable() const override { return true; }

  Result<void> Close() override {
    session_.reset();
    return folder_.Close();
  }

 private:
  using State = pg::Progress::State;

  Result<Completion> RunAndCommit(std::string_view text, TextRows& rows) {
    WINNOW_TRY(pg::CheckText(text));
    WINNOW_ASSIGN(const auto statements,
                  pg::ParseScript(text, session_->memory(), session_->limits()));
    Completion completion;
    for (const std::shared_ptr<const pg::Parsed>& statement : statements) {
      WINNOW_ASSIGN(const std::shared_ptr<pg::Portal> portal,
                    session_->BindSimple(statement, true));
      if (portal->copy() != nullptr) return pg::Raise("0A000", "COPY needs a server, and psql");
      WINNOW_ASSIGN(completion.affected_rows, RunPortal(portal, rows));
    }
    session_->Sync();
    for (bool is_done = false; !is_done;) {
      WINNOW_ASSIGN(const pg::Progress progress, Advance());
      is_done = progress.state == State::kDone;
    }
    completion.in_transaction = session_->status() != pg::TransactionStatus::kIdle;
    return completion;
  }

  Result<std::uint64_t> RunPortal(const std::shared_ptr<pg::Portal>& portal, TextRows& rows) {
    WINNOW_TRY(session_->Execute(portal, 0));
    for (bool started = false;;) {
      WINNOW_ASSIGN(const pg::Progress progress, Advance());
      const bool is_done = progress.state == State::kDone;
      const auto& columns = portal->description().columns;
      if (columns && !columns->empty() && (progress.rows.rows > 0 || is_done)) {
        if (!std::exchange(started, true)) WINNOW_TRY(StartRows(*columns, rows));
        WINNOW_TRY(AddRows(*columns, progress.rows, rows));
      }
      if (is_done) return RowsOfTag(progress.tag);
    }
  }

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

  // Blocks while the session waits.
  Result<pg::Progress> Advance() {
    Result<pg::Progress> progress = session_->Advance();
    if (progress && progress->state == State::kWaiting) {
      std::unique_lock lock(mutex_);
      woken_.wait(lock, [this] { return std::exchange(is_woken_, false); });
    }
    return progress;
  }

  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;

  OwnFolder folder_;
  std::unique_ptr<pg::Session> session_;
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
