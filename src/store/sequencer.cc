#include "store/sequencer.h"

#include "base/guarded.h"

namespace winnow {

Sequencer::Sequencer(const Runtime& runtime, const StoreOptions& options, const TailLimits& limits,
                     Log& log, Snapshot recovered)
    : runtime_(runtime),
      options_(options),
      limits_(limits),
      log_(log),
      published_(recovered),
      newest_(std::move(recovered)) {}

Sequencer::~Sequencer() {
  tasks_.Close();
  for (auto& [sequence, done] : waiting_) {
    done(Fail(ErrorCode::kCancelled, "the database closed, and the write may or may not be kept"));
  }
}

Snapshot Sequencer::Published() const {
  const std::scoped_lock lock(mutex_);
  return published_;
}

Snapshot Sequencer::Newest() const {
  const std::scoped_lock lock(mutex_);
  return newest_;
}

Result<Snapshot> Sequencer::Commit(std::span<Operation> operations, LogRecord& record) {
  const std::scoped_lock turn(commit_mutex_);
  WINNOW_TRY(CheckWritable());
  WINNOW_ASSIGN(const auto found, Guarded([&] { return FindRows(operations, newest_); }));
  WINNOW_ASSIGN(const Sequence sequence, log_.Append(record));
  BatchApplier applier(newest_.catalog, limits_, sequence);
  auto offset = record.body_offsets.begin();
  for (Operation& put : operations) {
    if (put.body.empty()) continue;
    put.row[put.body_column] = Value::Int(static_cast<std::int64_t>(record.position + *offset++));
  }
  const Result<void> applied =
      Guarded([&] { return applier.ApplyAll(operations, found, runtime_.writers); });
  // Half of a batch is in the tables, under a number that will never be published.
  if (!applied) return StopWrites(applied.error());
  ++commits_;
  if (options_.durability == Durability::kSecond) PaceWriteBack(record.size());

  Snapshot next{applier.catalog(), sequence};
  Snapshot replaced;  // Freed after the lock is released.
  const std::scoped_lock lock(mutex_);
  Advance(next);
  if (options_.durability == Durability::kSecond) {
    catalogs_.clear();
    replaced = std::exchange(published_, next);
  }
  RequestSync();
  return next;
}

// A second's writes, sent to the disk all at once, would stall whatever else needs it or its
// driver.
void Sequencer::PaceWriteBack(std::size_t bytes) {
  constexpr std::size_t kStepBytes = std::size_t{512} << 10;
  unsent_bytes_ += bytes;
  if (unsent_bytes_ < kStepBytes || is_writing_back_.exchange(true)) return;
  unsent_bytes_ = 0;
  runtime_.log.Post(tasks_.Guard([this] {
    is_writing_back_ = false;
    log_.WriteBack();
  }));
}

void Sequencer::Advance(Snapshot next) {
  if (next.catalog != newest_.catalog) catalogs_.push_back(next);
  newest_ = std::move(next);
}

void Sequencer::RequestSync() {
  if (std::exchange(sync_requested_, true)) return;
  const bool at_once = options_.durability == Durability::kSync;
  runtime_.log.PostAfter(at_once ? Duration::zero() : std::chrono::seconds(1),
                         tasks_.Guard([this] { SyncWaiting(); }));
}

void Sequencer::SyncWaiting() {
  std::unique_lock lock(mutex_);
  sync_requested_ = false;
  const Sequence newest = newest_.at;
  lock.unlock();
  std::ignore = Sync(newest);  // Those who wait are told.
}

Result<void> Sequencer::Sync(Sequence sequence) {
  WINNOW_TRY(CheckWritable());
  const Result<Sequence> synced = log_.Sync(sequence);
  if (!synced) return log_.failed() ? StopWrites(synced.error()) : Fail(synced.error());
  Publish(*synced);
  return {};
}

void Sequencer::Publish(Sequence sequence) {
  std::vector<Done> ready;
  std::vector<std::shared_ptr<const Catalog>> replaced;  // Freed after the lock is released.
  {
    const std::scoped_lock lock(mutex_);
    // A batch may be durable before it has been applied. It then asks for a sync of its own.
    published_.at = std::max(published_.at, std::min(sequence, newest_.at));
    for (; !catalogs_.empty() && catalogs_.front().at <= published_.at; catalogs_.pop_front()) {
      replaced.push_back(std::exchange(published_.catalog, catalogs_.front().catalog));
    }
    while (!waiting_.empty() && waiting_.begin()->first <= published_.at) {
      ready.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
    }
  }
  for (const Done& done : ready) done({});
}

void Sequencer::WhenPublished(Sequence sequence, Done done) {
  std::unique_lock lock(mutex_);
  if (sequence > published_.at && !failure_) {
    waiting_.emplace(sequence, std::move(done));
    return;
  }
  Result<void> result = sequence <= published_.at ? Result<void>() : Fail(*failure_);
  lock.unlock();
  done(std::move(result));
}

void Sequencer::Edit(TableId id, const std::function<void(LiveTable&)>& change) {
  std::unique_lock turn(commit_mutex_);
  const SharedTable table = newest_.catalog->Find(id);
  if (table == nullptr || stopped_) return;
  auto edited = std::make_shared<LiveTable>(*table);
  change(*edited);
  auto catalog = std::make_shared<Catalog>(*newest_.catalog);
  catalog->Set(std::move(edited));
  {
    const std::scoped_lock lock(mutex_);
    Advance({std::move(catalog), newest_.at});
  }
  turn.unlock();
  Publish(0);
}

Failure Sequencer::StopWrites(const Error& cause) {
  std::unique_lock lock(mutex_);
  if (failure_) return Fail(*failure_);
  const Error failure =
      FailWithin(cause,
                 "writes have stopped until the database is opened again, and the last few "
                 "may or may not be kept")
          .value();
  failure_ = failure;
  stopped_ = true;
  const std::multimap<Sequence, Done> waiting = std::exchange(waiting_, {});
  lock.unlock();
  if (runtime_.report) runtime_.report(true, failure.message);
  for (const auto& [sequence, done] : waiting) done(Fail(failure));
  return Fail(failure);
}

Result<void> Sequencer::CheckWritable() const {
  if (options_.read_only) return Fail(ErrorCode::kInvalidInput, "the database is open read-only");
  if (!stopped_) return {};
  const std::scoped_lock lock(mutex_);
  return Fail(*failure_);
}

}  // namespace winnow
