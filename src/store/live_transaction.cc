// A transaction's course: statements, waits and the commit. Its writes are in
// transaction_writes.cc.
#include "store/live_transaction.h"

#include "base/guarded.h"

namespace winnow {

void LiveTransaction::Run(std::function<Result<void>()> statement, Done done) {
  interrupted_ = false;
  Attempt(std::move(statement), std::move(done));
}

void LiveTransaction::Attempt(std::function<Result<void>()> statement, Done done) {
  const std::size_t mark = Mark();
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
  core_.locks.Interrupt(locks_);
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

void LiveTransaction::Commit(Done done) {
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
  overlay_.Truncate(0);
  opened_.clear();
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

Result<TableView> LiveTransaction::Read(std::string_view table) {
  const Snapshot base = SnapshotForReading();
  Table definition;
  if (const std::optional<Table> own = overlay_.FindTable(table)) {
    definition = *own;
  } else if (const auto opened = opened_.find(table); opened != opened_.end()) {
    definition = opened->second;
  } else if (const SharedTable committed = base.catalog->Find(table)) {
    definition = committed->definition;
  }
  if (definition == nullptr) return base.catalog->NoSuchTable(table);
  WINNOW_ASSIGN(TableView view, overlay_.View(definition, base, core_.sequencer.Newest()));
  if (definition->schema.expiry) view.expired_by = core_.runtime.clock.UnixMilliseconds();
  return view;
}

Result<TableView> LiveTransaction::ReadNewest(const Table& table) {
  const Snapshot newest = Newest();
  return overlay_.View(table, newest, newest);
}

std::vector<Table> LiveTransaction::Tables() {
  return overlay_.Adjust(SnapshotForReading().catalog->Definitions());
}

}  // namespace winnow
