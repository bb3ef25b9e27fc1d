#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

#include "keyspace/watch.h"

namespace winnow::keyspace {

// One transaction on its way to the log. Its owner keeps it until `done` is called.
struct KeyWrite {
  // It may be run again, on another thread and on a newer snapshot.
  std::function<Result<void>(KeyTransaction&)> work;
  // With the batch that must be published before anything that `work` saw or did is shown. It is
  // called once, on any thread, and must not block.
  std::function<void(Result<Sequence>)> done;
  std::atomic<bool> is_cancelled = false;  // It ends a wait for background work.

 private:
  friend class Committer;

  KeyBatch batch_;
  Duration queued_at_{};
  Result<Sequence> outcome_ = 0;
};

// Since the store was opened.
struct CommitCounters {
  std::uint64_t writes = 0;  // Of keys, by clients.
  std::uint64_t groups = 0;
  std::uint64_t reruns = 0;
  Duration busy{};  // Within the one step that takes turns.
  Ingested ingested;
};

// Puts the keyspace's transactions in order. Each runs on its caller's thread, side by side with
// the others, and leaves its jobs on the queues of its indexes. Whoever commits takes all that are
// queued, as one record. One whose keys were written meanwhile is run again, in its turn, so none
// is ever refused for that. Any thread may use it.
class Committer {
 public:
  // Both must outlive it.
  Committer(const KeyTransaction::Tools& tools, Executor& timers);
  ~Committer() { Stop(); }
  // Writes that the throttle holds are then never done.
  void Stop() { tasks_.Close(); }

  // The commit is posted on `via`, so that it takes along those that are submitted meanwhile. That
  // must last until the write is done.
  void Submit(KeyWrite& write, TaskQueue& via);

  // Gives the batch that must be published before those keys are read.
  Result<Sequence> Watch(Db db, std::span<const std::string_view> names, WatchedKeys& watched);
  void Unwatch(WatchedKeys& watched);

  [[nodiscard]] CommitCounters counters() const;

 private:
  struct Watcher {
    WatchedKeys* owner;
    Db db;
    bool existed;
  };

  // A write that the throttle has put off.
  struct Sleeper {
    KeyWrite* write;
    TaskQueue* via;
    Duration until;
    bool asks_again;
  };
  using Tick = std::chrono::milliseconds;

  Result<void> Prepare(KeyWrite& write);
  void Admit(KeyWrite& write, TaskQueue& via);
  void Sleep(const Sleeper& sleeper);
  void Wake(Tick tick);
  void Queue(KeyWrite& write, TaskQueue& via);
  void Dequeue(KeyWrite& write) const;
  void Drain();
  // These need turn_mutex_.
  [[nodiscard]] bool IsStale(const KeyBatch& batch, std::uint64_t revision) const;
  void Join(KeyWrite& write);
  void CommitGroup();
  void BreakWatches(const KeyBatch& batch);
  void Count(KeyBatch& batch);
  Sequence& WrittenAt(KeyHash key) { return written_at_[key % written_at_.size()]; }

  const KeyTransaction::Tools& tools_;
  Executor& timers_;
  TaskScope tasks_;

  std::mutex queue_mutex_;
  std::vector<KeyWrite*> queue_;
  std::map<Tick, std::vector<Sleeper>> sleepers_;

  std::mutex turn_mutex_;             // Taken before the others.
  std::vector<Sequence> written_at_;  // Keys share these by their hashes.
  Sequence last_written_at_ = 0;
  std::vector<KeyWrite*> group_;
  std::size_t group_bytes_ = 0;
  std::vector<Operation> operations_;
  LogRecord record_;
  std::unordered_multimap<KeyHash, Watcher> watchers_;

  mutable std::mutex counters_mutex_;
  CommitCounters counters_;
};

}  // namespace winnow::keyspace
