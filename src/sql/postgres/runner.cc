#include "sql/postgres/runner.h"

#include <algorithm>
#include <limits>

#include "base/guarded.h"
#include "sql/postgres/define/define.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modify.h"
#include "store/store.h"

namespace winnow::pg {
namespace {

constexpr int kRestartsMax = 100;
constexpr std::uint64_t kAllRows = std::numeric_limits<std::uint64_t>::max();

Failure CannotRun(const OpenPortal& portal) {
  return Raise("55000", "portal \"{}\" cannot be run", portal.name);
}

bool MayWrite(const OpenPortal& portal) {
  const Prepared& prepared = *portal.prepared;
  if (prepared.bound) return prepared.bound->modification.has_value();
  const auto* control = prepared.As<TransactionStatement>();
  if (control != nullptr) return control->kind == TransactionStatement::Kind::kCommit;
  return portal.copying || (prepared.parsed && IsDefinition(*prepared.parsed->statement));
}

}  // namespace

Runner::Runner(SessionState& state, NamedObjects& objects, TransactionBlock& block,
               SessionHandle& handle, std::function<void()> wake)
    : state_(state),
      objects_(objects),
      block_(block),
      commands_(state, objects, block),
      handle_(handle),
      wake_(std::move(wake)) {}

void Runner::Execute(std::shared_ptr<OpenPortal> portal, std::uint64_t rows_max) {
  portal_ = source_ = std::move(portal);
  rows_to_skip_ = rows_given_ = 0;
  rows_wanted_ = rows_max == 0 || !portal_->description().columns ? kAllRows : rows_max;
  next_ = &Runner::Begin;
  const Clock& clock = state_.store().runtime().clock;
  began_ = clock.Elapsed();
  has_timer_ = follows_locks_ = false;
  restarts_ = 0;
  const std::shared_ptr<const Parsed>& parsed = portal_->prepared->parsed;
  handle_.BeginStatement(parsed, parsed ? parsed->statement->text() : "", MayWrite(*portal_));
  const Duration limit = state_.settings()->statement_time_max;
  if (limit != Duration::zero()) handle_.stop().LimitTime(clock, limit);
}

void Runner::Sync() {
  portal_ = source_ = nullptr;
  next_ = &Runner::BeginCommit;
}

void Runner::Supply(std::vector<Row> rows, std::vector<std::uint64_t> lines, bool is_last) {
  source_->feed->job().Supply(std::move(rows), std::move(lines), is_last);
  source_->feed->NoteServed();
}

void Runner::Abandon() {
  if (source_) source_->feed.reset();
  portal_ = source_ = nullptr;
  next_ = nullptr;
  outcome_ = {};
  after_commit_.clear();
  ++statements_ended_;
  handle_.EndStatement();
}

Result<Progress> Runner::Advance() {
  if (next_ == nullptr) return Progress{Progress::State::kDone};
  Result<Progress> progress = Guarded([this] { return (this->*next_)(); });
  if (progress) return progress;
  const Error error = handle_.NoteFailure(std::move(progress.error()));
  if (error.code != ErrorCode::kCancelled || handle_.is_overdue()) return Fail(error);
  const Duration limit = state_.settings()->statement_time_max;
  const bool is_late =
      limit != Duration::zero() && state_.store().runtime().clock.Elapsed() >= began_ + limit;
  return Raise("57014", "canceling statement due to {}",
               is_late ? "statement timeout" : "user request");
}

template <class Start>
Progress Runner::After(const Start& start, Step then) {
  next_ = then;
  is_gate_passed_ = false;
  start([this](Result<void> outcome) {
    outcome_ = std::move(outcome);
    if (!is_gate_passed_.exchange(true)) return;
    const std::function<void()> wake = wake_;  // It may lead to the end of this object.
    wake();
  });
  return {is_gate_passed_.exchange(true) ? Progress::State::kMore : Progress::State::kWaiting};
}

// Work looks at the time by itself, but a wait does not.
void Runner::CancelAtTimeLimit() {
  const Duration limit = state_.settings()->statement_time_max;
  if (limit == Duration::zero() || std::exchange(has_timer_, true)) return;
  const Runtime& runtime = state_.store().runtime();
  runtime.foreground.PostAfter(began_ + limit - runtime.clock.Elapsed(),
                               timers_.Guard([this, ended = statements_ended_.load()] {
                                 if (statements_ended_ == ended) handle_.Cancel();
                               }));
}

// The portal stays, since `rows` point into it.
Progress Runner::Finish(std::string tag, RowBatch rows) {
  next_ = nullptr;
  source_ = nullptr;
  ++statements_ended_;
  const bool awaits_commit = portal_ && block_.status() == TransactionStatus::kIdle &&
                             state_.open_transaction() != nullptr;
  awaits_commit ? handle_.SuspendStatement() : handle_.EndStatement();
  return {Progress::State::kDone, std::move(rows), std::move(tag)};
}

// Statements.

Result<Progress> Runner::Begin() {
  OpenPortal& portal = *portal_;
  const Prepared& prepared = *portal.prepared;
  if (!prepared.parsed) return Finish("");
  if (std::exchange(portal.has_begun, true)) {
    return portal.feed && portal.description().columns ? Pump() : CannotRun(portal);
  }
  const auto* control = prepared.As<TransactionStatement>();
  if (control != nullptr && control->kind == TransactionStatement::Kind::kCommit &&
      block_.status() != TransactionStatus::kFailed) {
    return BeginCommit();
  }
  if (std::optional<Result<std::string>> tag = commands_.Perform(*prepared.parsed)) {
    WINNOW_ASSIGN(std::string completed, std::move(*tag));
    return Finish(std::move(completed));
  }
  if (const auto* fetch = prepared.As<FetchCursor>()) return BeginFetch(*fetch);
  if (const auto* show = prepared.As<ShowStatement>()) {
    WINNOW_ASSIGN(std::unique_ptr<Job> job, commands_.Show(*show));
    portal.feed.emplace(std::move(job));
    return Pump();
  }
  if (prepared.As<CheckpointStatement>() != nullptr) return Unsupported("CHECKPOINT");
  const Statement& statement = *prepared.parsed->statement;
  if (IsDefinition(statement) && block_.is_in_block()) {
    const std::string_view name = NameIfOutsideBlocks(statement);
    if (!name.empty()) return Raise("25001", "{} cannot run inside a transaction block", name);
  }
  return OpenWhenReadable();
}

Result<Progress> Runner::OpenWhenReadable() {
  Transaction* transaction = state_.open_transaction();
  if (transaction == nullptr) return Open();
  return After([&](Done done) { transaction->PrepareToRead(std::move(done)); }, &Runner::Open);
}

Result<Progress> Runner::BeginFetch(const FetchCursor& fetch) {
  using Direction = FetchCursor::Direction;
  WINNOW_ASSIGN(const std::shared_ptr<OpenPortal> cursor,
                objects_.FindPortal(fetch.name, "cursor"));
  if (!cursor->feed) {
    return cursor->has_begun ? CannotRun(*cursor) : Unsupported("FETCH from a portal not yet run");
  }
  const auto given = static_cast<std::int64_t>(cursor->rows_given);
  std::int64_t count = fetch.count.value_or(std::numeric_limits<std::int64_t>::max());
  if (fetch.direction == Direction::kAbsolute && count > 0) count -= given;
  const bool stays = count == 0 && (given == 0 || fetch.is_move);
  if (!stays && (fetch.direction == Direction::kBackward || count <= 0)) {
    return Raise("55000", "cursor can only scan forward");
  }
  const bool takes_one = fetch.direction != Direction::kForward && count > 0;
  if (rows_wanted_ != kAllRows && !takes_one && static_cast<std::uint64_t>(count) > rows_wanted_) {
    return Unsupported("a limit on the rows of a FETCH");
  }
  rows_to_skip_ = takes_one ? count - 1 : 0;
  rows_wanted_ = takes_one ? 1 : count;
  source_ = cursor;
  return Pump();
}

Result<Progress> Runner::Open() {
  WINNOW_TRY(std::exchange(outcome_, {}));
  if (const auto* declare = portal_->prepared->As<DeclareCursor>()) return Declare(*declare);
  Result<std::unique_ptr<Job>> job = OpenJob(*portal_, state_);
  if (!job) return TryAgainOr(std::move(job.error()));
  portal_->feed.emplace(std::move(*job));
  const std::shared_ptr<const Bound>& bound = portal_->prepared->bound;
  follows_locks_ = bound ? bound->takes_advisory_locks : !portal_->copying;
  return Pump();
}

Result<Progress> Runner::Declare(const DeclareCursor& declare) {
  if (!declare.is_held && !block_.is_in_block()) {
    return Raise("25P01", "DECLARE CURSOR can only be used in transaction blocks");
  }
  if (declare.is_scroll) return Unsupported("SCROLL");
  WINNOW_ASSIGN(std::unique_ptr<Job> job, OpenJob(*portal_, state_));
  // Clients ask for a cursor's columns as they do for a portal's.
  auto described = std::make_shared<Prepared>(*portal_->prepared);
  described->description.columns = described->bound->columns;
  WINNOW_ASSIGN(const auto cursor,
                objects_.Open(declare.name, std::move(described), portal_->parameters));
  cursor->is_binary_cursor = declare.is_binary;
  cursor->is_held = declare.is_held;
  cursor->has_begun = true;
  cursor->feed.emplace(std::move(job));
  return Finish("DECLARE CURSOR");
}

Result<Progress> Runner::Pump() {
  next_ = &Runner::Pump;
  if (!outcome_) return TryAgainOr(std::exchange(outcome_, {}).error());
  RowFeed& feed = *source_->feed;
  if (!feed.has_rows() && feed.need() == Job::Need::kTurn && rows_given_ < rows_wanted_) {
    WINNOW_TRY(handle_.stop().Check());
    if (Result<void> advanced = feed.Advance(); !advanced) {
      return TryAgainOr(std::move(advanced.error()));
    }
  }
  // A lock is free before readers see its holder's commit, and the next statement must see that.
  if (feed.need() == Job::Need::kNothing && std::exchange(follows_locks_, false)) {
    return After([&](Done done) { state_.transaction().PrepareToRead(std::move(done)); },
                 &Runner::Pump);
  }
  const std::size_t skipped = feed.Take(rows_to_skip_).rows;
  rows_to_skip_ -= skipped;
  source_->rows_given += skipped;
  if (feed.has_rows() || feed.need() == Job::Need::kNothing || rows_given_ == rows_wanted_) {
    return Deliver(feed.Take(rows_wanted_ - rows_given_));
  }
  if (feed.need() == Job::Need::kTurn) return Progress{};
  if (feed.need() == Job::Need::kRows) return Progress{Progress::State::kWantsRows};

  Job& job = feed.job();
  const bool writes = feed.need() == Job::Need::kWrite;
  feed.NoteServed();
  CancelAtTimeLimit();
  return After(
      [&](const Done& done) {
        if (writes) return state_.transaction().Run([&job] { return job.Write(); }, done);
        job.Wait(done);
      },
      &Runner::Pump);
}

Result<Progress> Runner::Deliver(RowBatch rows) {
  const RowFeed& feed = *source_->feed;
  rows_given_ += rows.rows;
  source_->rows_given += rows.rows;
  const auto* fetch = portal_->prepared->As<FetchCursor>();
  if (fetch != nullptr && fetch->is_move) rows = {};
  const bool has_enough = rows_given_ == rows_wanted_;
  if (!has_enough && (feed.has_rows() || feed.need() != Job::Need::kNothing)) {
    return Progress{Progress::State::kMore, std::move(rows)};
  }
  if (fetch != nullptr) {
    return Finish(fmt::format("{} {}", fetch->is_move ? "MOVE" : "FETCH", rows_given_),
                  std::move(rows));
  }
  if (!has_enough) return Finish(CompletionTag(*portal_, rows_given_), std::move(rows));
  Progress suspended = Finish("", std::move(rows));
  suspended.state = Progress::State::kSuspended;
  return suspended;
}

// A write whose table changed while it waited for it begins again. So does a query that has given
// nothing yet, once it has the advisory lock that it wants.
Result<Progress> Runner::TryAgainOr(Error error) {
  if (IsStaleDefinition(error) && !portal_->copying &&
      state_.isolation() == Isolation::kReadCommitted && ++restarts_ < kRestartsMax) {
    portal_->feed.reset();
    next_ = &Runner::OpenWhenReadable;
    WINNOW_TRY(handle_.stop().Check());
    return Progress{};
  }
  std::optional<std::string> token = state_.TakeWantedLock();
  if (!token || portal_->prepared->As<Select>() == nullptr || portal_->rows_given != 0) {
    return Fail(std::move(error));
  }
  portal_->feed.reset();
  CancelAtTimeLimit();
  Transaction& transaction = state_.transaction();
  const auto lock = [&transaction, token] { return transaction.LockToken(*token, false); };
  return After([&](Done done) { transaction.Run(lock, std::move(done)); }, &Runner::Open);
}

// Commits.

Result<Progress> Runner::BeginCommit() {
  if (!portal_ && block_.status() != TransactionStatus::kIdle) return Finish("");
  WINNOW_TRY(
      block_.BeforeCommit(portal_ ? portal_->prepared->As<TransactionStatement>() : nullptr));
  Transaction* transaction = state_.open_transaction();
  if (transaction == nullptr) return EndCommit();
  if (!portal_ && !handle_.ResumeStatement()) handle_.BeginStatement({}, "COMMIT", true);
  return After([&](Done done) { transaction->Commit(std::move(done)); }, &Runner::EndCommit);
}

Result<Progress> Runner::EndCommit() {
  after_commit_ = block_.End(outcome_.has_value());
  WINNOW_TRY(std::exchange(outcome_, {}));
  std::ranges::reverse(after_commit_);
  return FollowCommit();
}

// What fails now cannot undo the commit, so it is no error.
Result<Progress> Runner::FollowCommit() {
  if (Result<void> outcome = std::exchange(outcome_, {}); !outcome) {
    state_.Notify("WARNING", FailWithin(outcome.error(), "after the commit").value());
  }
  if (after_commit_.empty()) return Finish(portal_ ? "COMMIT" : "");
  const std::function<void(Done)> work = std::move(after_commit_.back());
  after_commit_.pop_back();
  const auto start = [&](const Done& done) {
    const Done once = handle_.UnlessCancelled(done);
    handle_.stop().stopped() ? once(handle_.stop().Check()) : work(once);
  };
  return After(start, &Runner::FollowCommit);
}

}  // namespace winnow::pg
