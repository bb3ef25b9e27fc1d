#include "keyspace/committer.h"

#include <algorithm>

#include "base/guarded.h"

namespace winnow::keyspace {
namespace {

constexpr std::size_t kWrittenSlots = std::size_t{1} << 15;
constexpr Sequence kInGroup = std::numeric_limits<Sequence>::max();
constexpr std::size_t kGroupBytesMax = std::size_t{4} << 20;
constexpr std::size_t kGroupOperationsKept = 16384;
// How soon a write that the throttle holds sees that it is cancelled.
constexpr Duration kSleepMax = std::chrono::milliseconds(100);

template <std::size_t kSize>
void AddEach(const std::array<std::uint64_t, kSize>& more, std::array<std::uint64_t, kSize>& sums) {
  for (std::size_t i = 0; i < kSize; ++i) sums[i] += more[i];
}

// The owner may reuse or destroy the write as soon as it is told.
void Report(KeyWrite& write, Result<Sequence> outcome) {
  std::exchange(write.done, {})(std::move(outcome));
}

}  // namespace

Committer::Committer(const KeyTransaction::Tools& tools, Executor& timers)
    : tools_(tools), timers_(timers), written_at_(kWrittenSlots) {}

Result<void> Committer::Prepare(KeyWrite& write) {
  WINNOW_TRY(Guarded([&]() -> Result<void> {
    KeyTransaction transaction(tools_);
    WINNOW_TRY(transaction.Begin(KeyTransaction::Sight::kNewest));
    WINNOW_TRY(write.work(transaction));
    WINNOW_ASSIGN(write.batch_, transaction.Finish());
    return {};
  }));
  for (const IndexJobs& jobs : write.batch_.jobs) jobs.index->counters->queued += jobs.count;
  return {};
}

void Committer::Dequeue(KeyWrite& write) const {
  const KeyBatch batch = std::exchange(write.batch_, {});
  if (batch.jobs.empty()) return;
  const Duration delay = tools_.clock.Elapsed() - write.queued_at_;
  for (const IndexJobs& jobs : batch.jobs) {
    jobs.index->counters->queued -= jobs.count;
    jobs.index->counters->queue_delay = delay;
  }
}

void Committer::Submit(KeyWrite& write, TaskQueue& via) {
  if (const Result<void> prepared = Prepare(write); !prepared)
    return Report(write, Fail(prepared.error()));
  if (!write.batch_.jobs.empty()) write.queued_at_ = tools_.clock.Elapsed();
  if (!write.batch_.operations.empty()) return Admit(write, via);
  const Sequence seen = write.batch_.base;
  Dequeue(write);
  Report(write, seen);
}

void Committer::Admit(KeyWrite& write, TaskQueue& via) {
  const Result<Throttle::Wait> wait =
      write.is_cancelled ? Fail(ErrorCode::kCancelled, "the write was cancelled")
                         : tools_.store.Admit(write.batch_.operations, tools_.store.Newest());
  if (!wait) {
    Dequeue(write);
    return Report(write, Fail(wait.error()));
  }
  if (wait->time == Duration::zero()) return Queue(write, via);
  Sleep({&write, &via, tools_.clock.Elapsed() + wait->time, wait->then_ask_again});
}

// Those that are due in one tick share a timer, and go on where they began. A timer and a commit
// for each would take more threads and more time than the writes do, and from all other writers.
void Committer::Sleep(const Sleeper& sleeper) {
  const Duration now = tools_.clock.Elapsed();
  const auto tick = std::chrono::ceil<Tick>(std::min(sleeper.until, now + kSleepMax));
  std::unique_lock lock(queue_mutex_);
  std::vector<Sleeper>& sleepers = sleepers_[tick];
  sleepers.push_back(sleeper);
  if (sleepers.size() > 1) return;
  lock.unlock();
  timers_.PostAfter(tick - now, tasks_.Guard([tick, &via = *sleeper.via, this] {
    via.Post(tasks_.Guard([tick, this] { Wake(tick); }));
  }));
}

void Committer::Wake(Tick tick) {
  std::unique_lock lock(queue_mutex_);
  const std::vector<Sleeper> sleepers = std::move(sleepers_.extract(tick).mapped());
  lock.unlock();
  for (const Sleeper& sleeper : sleepers) {
    if (sleeper.write->is_cancelled || (sleeper.until <= tick && sleeper.asks_again)) {
      Admit(*sleeper.write, *sleeper.via);
    } else {
      sleeper.until <= tick ? Queue(*sleeper.write, *sleeper.via) : Sleep(sleeper);
    }
  }
}

void Committer::Queue(KeyWrite& write, TaskQueue& via) {
  std::unique_lock lock(queue_mutex_);
  queue_.push_back(&write);
  if (queue_.size() > 1) return;
  lock.unlock();
  via.Post(tasks_.Guard([this] { Drain(); }));
}

bool Committer::IsStale(const KeyBatch& batch, std::uint64_t revision) const {
  if (batch.revision != revision) return true;
  if (batch.reads_all) return last_written_at_ > batch.base;
  return std::ranges::any_of(batch.touches, [&](const KeyBatch::Touch& touch) {
    return written_at_[touch.key % written_at_.size()] > batch.base;
  });
}

void Committer::Drain() {
  std::vector<KeyWrite*> taken;
  {
    const std::scoped_lock turn(turn_mutex_);
    const Duration start = tools_.clock.Elapsed();
    {
      const std::scoped_lock lock(queue_mutex_);
      taken = queue_;
      queue_.clear();
    }
    std::vector<KeyWrite*> later;
    const std::uint64_t revision = tools_.store.Newest().catalog->revision();
    for (KeyWrite* write : taken) {
      if (write->batch_.changes_catalog || IsStale(write->batch_, revision)) {
        later.push_back(write);
        continue;
      }
      Join(*write);
      if (group_bytes_ >= kGroupBytesMax) CommitGroup();
    }
    CommitGroup();
    std::uint64_t reruns = 0;
    for (KeyWrite* write : later) {
      if (IsStale(write->batch_, tools_.store.Newest().catalog->revision())) {
        ++reruns;
        Dequeue(*write);
        if (const Result<void> prepared = Prepare(*write); !prepared) {
          write->outcome_ = Fail(prepared.error());
          continue;
        }
      }
      Join(*write);
      CommitGroup();
    }
    const std::scoped_lock lock(counters_mutex_);
    counters_.reruns += reruns;
    counters_.busy += tools_.clock.Elapsed() - start;
  }
  for (KeyWrite* write : taken) {
    Dequeue(*write);
    Report(*write, std::move(write->outcome_));
  }
}

void Committer::Join(KeyWrite& write) {
  KeyBatch& batch = write.batch_;
  write.outcome_ = batch.base;
  if (batch.operations.empty()) return;
  for (const KeyBatch::Touch& touch : batch.touches) {
    if (touch.is_written) WrittenAt(touch.key) = kInGroup;
  }
  last_written_at_ = kInGroup;
  if (!watchers_.empty()) BreakWatches(batch);  // Before anyone can see the batch.
  group_.push_back(&write);
  group_bytes_ += batch.bytes;
}

void Committer::CommitGroup() {
  if (group_.empty()) return;
  const Result<Snapshot> committed = Guarded([&] {
    for (KeyWrite* write : group_) {
      std::ranges::move(write->batch_.operations, std::back_inserter(operations_));
    }
    return tools_.store.Commit(operations_, record_);
  });
  operations_.clear();
  if (operations_.capacity() > kGroupOperationsKept) operations_.shrink_to_fit();
  if (record_.writer().capacity() > 4 * kGroupBytesMax) record_ = {};

  last_written_at_ = committed ? committed->at : tools_.store.Newest().at;
  // The counters of a new index last only as long as some layout has it.
  if (committed && group_[0]->batch_.changes_catalog)
    std::ignore = tools_.layouts.Of(*committed->catalog);
  const std::scoped_lock lock(counters_mutex_);
  ++counters_.groups;
  for (KeyWrite* write : group_) {
    for (const KeyBatch::Touch& touch : write->batch_.touches) {
      if (touch.is_written) WrittenAt(touch.key) = last_written_at_;
    }
    write->outcome_ = committed ? Result<Sequence>(committed->at) : Fail(committed.error());
    if (committed) Count(write->batch_);
  }
  group_.clear();
  group_bytes_ = 0;
}

void Committer::Count(KeyBatch& batch) {
  counters_.writes += std::ranges::count(batch.touches, true, &KeyBatch::Touch::is_changed);
  AddEach(batch.ingested.keys, counters_.ingested.keys);
  AddEach(batch.ingested.backfilled, counters_.ingested.backfilled);
  AddEach(batch.ingested.fields, counters_.ingested.fields);
  for (IndexJobs& jobs : batch.jobs) {
    IndexCounters& counters = *jobs.index->counters;
    counters.jobs += jobs.count;
    if (jobs.failures == 0) continue;
    counters.failures += jobs.failures;
    const std::scoped_lock lock(counters.mutex);
    counters.last_failure = std::move(jobs.last_failure);
  }
}

void Committer::BreakWatches(const KeyBatch& batch) {
  for (const KeyBatch::Touch& touch : batch.touches) {
    auto [watcher, end] = watchers_.equal_range(touch.key);
    for (; touch.is_changed && watcher != end; ++watcher) watcher->second.owner->is_broken_ = true;
  }
  if ((batch.emptied | batch.swapped) == 0) return;
  for (const auto& [key, watcher] : watchers_) {
    const std::uint32_t changed = batch.swapped | (watcher.existed ? batch.emptied : 0);
    if (((changed >> watcher.db) & 1) != 0) watcher.owner->is_broken_ = true;
  }
}

// The keys are looked for first, so that the disk is not waited for in the turn.
Result<Sequence> Committer::Watch(Db db, std::span<const std::string_view> names,
                                  WatchedKeys& watched) {
  KeyTransaction early(tools_);
  WINNOW_TRY(early.Begin(KeyTransaction::Sight::kNewest));
  for (const std::string_view name : names) WINNOW_TRY(early.Find(db, name));

  const std::scoped_lock turn(turn_mutex_);
  KeyTransaction transaction(tools_);
  WINNOW_TRY(transaction.Begin(KeyTransaction::Sight::kNewest));
  for (const std::string_view name : names) {
    const auto [begin, end] = watchers_.equal_range(HashOf(db, name));
    if (std::any_of(begin, end, [&](const auto& other) { return other.second.owner == &watched; }))
      continue;
    WINNOW_ASSIGN(const Key* key, transaction.Find(db, name));
    watched.keys_.push_back(
        {db, std::string(name), key ? std::optional(key->expires) : std::nullopt});
    watchers_.emplace(HashOf(db, name), Watcher{&watched, db, key != nullptr});
  }
  return transaction.sequence();
}

void Committer::Unwatch(WatchedKeys& watched) {
  if (watched.empty()) return;
  const std::scoped_lock turn(turn_mutex_);
  for (const WatchedKeys::Watched& key : watched.keys_) {
    auto [watcher, end] = watchers_.equal_range(HashOf(key.db, key.name));
    while (watcher != end && watcher->second.owner != &watched) ++watcher;
    if (watcher != end) watchers_.erase(watcher);
  }
  watched.keys_.clear();
  watched.is_broken_ = false;
}

CommitCounters Committer::counters() const {
  const std::scoped_lock lock(counters_mutex_);
  return counters_;
}

}  // namespace winnow::keyspace
