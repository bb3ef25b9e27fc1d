#include "sql/postgres/blocking_session.h"

#include <charconv>

#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

// The number that a tag such as "INSERT 0 3" ends in, or 0.
std::uint64_t RowsOfTag(std::string_view tag) {
  std::uint64_t rows = 0;
  std::from_chars(tag.data() + (tag.rfind(' ') + 1), tag.data() + tag.size(), rows);
  return rows;
}

}  // namespace

Result<std::unique_ptr<BlockingSession>> BlockingSession::Open(SqlEngine& engine) {
  auto opened = std::make_unique<BlockingSession>();
  const auto wake = [self = opened.get()] {
    const std::scoped_lock lock(self->mutex_);
    self->is_woken_ = true;
    self->woken_.notify_one();
  };
  WINNOW_ASSIGN(
      opened->session_,
      Session::Open(engine, {{"localhost", Protocol::kPostgres}, "winnow", "winnow", {}, wake}));
  return opened;
}

Result<std::uint64_t> BlockingSession::Run(std::string_view text, const TakeRows& take,
                                           const SupplyRows& supply) {
  Result<std::uint64_t> rows = RunAndCommit(text, take, supply);
  if (!rows) session_->Abort();
  return rows;
}

Result<std::uint64_t> BlockingSession::RunAndCommit(std::string_view text, const TakeRows& take,
                                                    const SupplyRows& supply) {
  WINNOW_TRY(CheckText(text));
  WINNOW_ASSIGN(const auto statements, ParseScript(text, session_->memory(), session_->limits()));
  std::uint64_t rows = 0;
  for (const std::shared_ptr<const Parsed>& statement : statements) {
    WINNOW_ASSIGN(const std::shared_ptr<Portal> portal, session_->BindSimple(statement, true));
    if (portal->copy() != nullptr && !supply)
      return Raise("0A000", "COPY needs a server, and psql");
    WINNOW_ASSIGN(rows, RunPortal(portal, take, supply));
  }
  session_->Sync();
  for (bool is_done = false; !is_done;) {
    WINNOW_ASSIGN(const Progress progress, Advance());
    is_done = progress.state == Progress::State::kDone;
  }
  return rows;
}

Result<std::uint64_t> BlockingSession::RunPortal(const std::shared_ptr<Portal>& portal,
                                                 const TakeRows& take, const SupplyRows& supply) {
  WINNOW_TRY(session_->Execute(portal, 0));
  for (bool is_first = true;;) {
    WINNOW_ASSIGN(const Progress progress, Advance());
    if (progress.state == Progress::State::kWantsRows) WINNOW_TRY(supply(*session_));
    const bool is_done = progress.state == Progress::State::kDone;
    const auto& columns = portal->description().columns;
    if (take && columns && !columns->empty() && (progress.rows.rows > 0 || is_done))
      WINNOW_TRY(take(*columns, progress.rows, std::exchange(is_first, false)));
    if (is_done) return RowsOfTag(progress.tag);
  }
}

Result<Progress> BlockingSession::Advance() {
  Result<Progress> progress = session_->Advance();
  if (progress && progress->state == Progress::State::kWaiting) {
    std::unique_lock lock(mutex_);
    woken_.wait(lock, [this] { return std::exchange(is_woken_, false); });
  }
  return progress;
}

}  // namespace winnow::pg
