// A transaction's course: statements, waits and the commit. Its writes are in
// transaction_writes.cc, and its spills in transaction_spills.cc.
#include "store/live_transaction.h"

#include "base/guarded.h"

namespace winnow {

void LiveTransaction::Run(std::function<Result<void>()> statement, Done done) {
  interrupted_ = false;
  Attempt(std::move(statement), std::move(done));
}

void LiveTransaction::Attempt(std::function<Result<void>()> statement, Done done) {
  const std::size_t mark = overlay_.operations().size();
  Result<void> result = Guarded(statement);
  if (!result) RollBackTo(mark);
  const auto wanted = std::exchange(wanted_, std::nullopt);
  const std::shared_ptr<LiveTransaction> self = shared_from_this();
  if (result || !wanted) {
    statement = nullptr;
    // A duplicate must not be reported of a row that readers cannot see yet, or may never see.
    if (result || result.error().code != ErrorCode::kExists) return done(std::move(result));
    return core_.sequencer.WhenPublished(seen_, [done, result](const Result<void>& published) {
      done(published ? result : published);
    });
  }
  // The caller keeps the transaction until `done`, and may end the store soon after.
  core_.locks.Acquire(locks_, wanted->first, wanted->second,
                      [this, statement = std::move(statement), done](Result<void> granted) mutable {
                        if (granted) return Attempt(std::move(statement), std::move(done));
                        statement = nullptr;
                        done(std::move(granted));
                      });
  if (interrupted_) core_.locks.Interrupt(locks_);
}

void LiveTransaction::Interrupt() {
  interrupted_ = true;
  stop_spilling_.Stop();
  core_.locks.Interrupt(locks_);
}

void LiveTransaction::RollBackTo(std::size_t mark) {
  overlay_.Truncate(mark);
  last_mark_ = std::min(last_mark_, mark);
  unspilled_ = std::min(unspilled_, overlay_.bytes());
}

Result<void> LiveTransaction::Lock(LockName name, LockMode mode) {
  // With the copies of its key that a statement keeps while it finds its rows.
  constexpr std::size_t kLockBytes = 288;
  if (const std::size_t held = locks_.locks_held(); core_.locks.TryAcquire(locks_, name, mode)) {
    if (locks_.locks_held() == held) return {};
    const std::size_t bytes = kLockBytes + 3 * name.key.bytes().size();
    return lock_memory_.Resize(lock_memory_.bytes() + bytes, "the transaction");
  }
  wanted_.emplace(std::move(name), mode);
  return Fail(ErrorCode::kConflict, "another transaction holds a lock that this statement needs");
}

Result<void> LiveTransaction::LockToken(std::string_view token, bool shared) {
  WINNOW_TRY(Lock({LockName::kTokens, Value::String(std::string(token))},
                  shared ? LockMode::kShared : LockMode::kExclusive));
  Newest();  // Its last holder may have committed what readers cannot see yet.
  return {};
}

bool LiveTransaction::TryLockToken(std::string_view token) {
  auto wanted = std::exchange(wanted_, std::nullopt);
  const bool locked = LockToken(token, false).has_value();
  wanted_ = std::move(wanted);
  return locked;
}

// A batch that attaches segments to a table may put no row in it, so the last rows are spilled too.
void LiveTransaction::Commit(Done done) {
  std::vector<Table> spilled = SpilledTables();
  if (spilled.empty()) return WriteRecord(std::move(done));
  stop_spilling_.Reset();
  SpillTables(std::move(spilled), 0, [this, done = std::move(done)](Result<void> result) {
    if (result) return WriteRecord(done);
    End();
    done(std::move(result));
  });
}

void LiveTransaction::WriteRecord(Done done) {
  if (overlay_.operations().empty()) {
    End();
    return core_.sequencer.WhenPublished(seen_, std::move(done));
  }
  std::shared_ptr<LogRecord> record;
  const Result<void> encoded = Guarded([&] {
    record = std::make_shared<LogRecord>();
    WriteBatch(overlay_.operations(), *record);
    return Result<void>();
  });
  if (!encoded) {
    End();
    return done(encoded);
  }
  interrupted_ = false;
  AwaitTurn(std::move(record), std::move(done));
}

void LiveTransaction::AwaitTurn(std::shared_ptr<LogRecord> record, Done done) {
  const auto admit = [&]() -> Result<Throttle::Wait> {
    if (interrupted_) return Fail(ErrorCode::kCancelled, "the statement was cancelled");
    WINNOW_TRY(core_.sequencer.CheckWritable());
    return core_.throttle.Admit(overlay_.operations(), record->size(), core_.sequencer.Newest());
  };
  const Result<Throttle::Wait> wait = admit();
  if (!wait) {
    End();
    return done(Fail(wait.error()));
  }
  if (wait->time == Duration::zero()) return TakeNumber(*record, std::move(done));
  if (wait->then_ask_again) core_.maintenance.Wake();
  core_.runtime.foreground.PostAfter(
      wait->time, core_.tasks.Guard([self = shared_from_this(), record = std::move(record),
                                     done = std::move(done), again = wait->then_ask_again] {
        again ? self->AwaitTurn(record, done) : self->TakeNumber(*record, done);
      }));
}

// The locks go as soon as the batch has its number, so that writers of one key share a sync.
void LiveTransaction::TakeNumber(LogRecord& record, Done done) {
  const Result<Snapshot> committed = core_.sequencer.Commit(overlay_.operations(), record);
  if (committed || !core_.sequencer.CheckWritable()) {
    for (const Operation& operation : overlay_.operations()) {
      if (operation.claims != nullptr) operation.claims->Keep();
    }
  }
  std::vector<SharedTable> written;
  for (const Operation& operation : committed ? overlay_.operations() : std::span<Operation>()) {
    if (operation.kind > Operation::Kind::kDelete) core_.maintenance.Wake();
    if (!written.empty() && written.back()->definition->id == operation.table->id) continue;
    if (SharedTable table = committed->catalog->Find(operation.table->id)) {
      written.push_back(std::move(table));
    }
  }
  End();
  if (!committed) return done(Fail(committed.error()));
  for (const SharedTable& table : written) {
    core_.maintenance.NoteWrite(*table);
    table->EncodeTail();
  }
  core_.sequencer.WhenPublished(committed->at, std::move(done));
}

void LiveTransaction::End() {
  core_.locks.ReleaseAll(locks_);
  lock_memory_.Set(0);
  RollBackTo(0);
  opened_.clear();
  alone_.clear();
  snapshot_.reset();
}

Snapshot LiveTransaction::Newest() {
  Snapshot newest = core_.sequencer.Newest();
  seen_ = newest.at;
  return newest;
}

Snapshot LiveTransaction::SnapshotForReading() {
  if (isolation_ == Isolation::kReadCommitted) return core_.sequencer.Published();
  if (!snapshot_) snapshot_ = core_.sequencer.Published();
  return *snapshot_;
}

void LiveTransaction::PrepareToRead(Done done) {
  if (seen_ <= core_.sequencer.Published().at) return done({});
  core_.sequencer.WhenPublished(seen_, [&core = core_, done = std::move(done)](Result<void> seen) {
    if (!seen) return done(std::move(seen));
    core.runtime.foreground.Post(core.tasks.Guard([done] { done({}); }));  // Off the log's thread.
  });
}

Table LiveTransaction::FindIn(const Snapshot& base, std::string_view name) const {
  if (const std::optional<Table> own = overlay_.FindTable(name)) return *own;
  if (const auto opened = opened_.find(name); opened != opened_.end()) return opened->second;
  const SharedTable committed = base.catalog->Find(name);
  return committed != nullptr ? committed->definition : nullptr;
}

Result<TableView> LiveTransaction::ReadIn(const Snapshot& base, std::string_view name) {
  const Table definition = FindIn(base, name);
  if (definition == nullptr) return base.catalog->NoSuchTable(name);
  WINNOW_ASSIGN(TableView view, overlay_.View(definition, base, core_.sequencer.Newest()));
  if (definition->schema.expiry) view.expired_by = core_.runtime.clock.UnixMilliseconds();
  return view;
}

Result<TableView> LiveTransaction::Read(std::string_view table) {
  return ReadIn(SnapshotForReading(), table);
}

Result<std::vector<TableView>> LiveTransaction::ReadTogether(std::span<const std::string> tables) {
  const Snapshot base = SnapshotForReading();
  std::vector<TableView> views;
  for (const std::string& table : tables) {
    WINNOW_ASSIGN(views.emplace_back(), ReadIn(base, table));
  }
  return views;
}

Result<TableView> LiveTransaction::ReadNewest(const Table& table) {
  const Snapshot newest = Newest();
  return overlay_.View(table, newest, newest);
}

std::vector<Table> LiveTransaction::Tables() {
  return overlay_.Adjust(SnapshotForReading().catalog->Definitions());
}

}  // namespace winnow
