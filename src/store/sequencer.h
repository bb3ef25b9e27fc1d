#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <span>

#include "store/log.h"
#include "store/runtime.h"
#include "store/store_options.h"
#include "store/write_batch.h"

namespace winnow {

// Puts batches in order. Each is written to the log, applied to the tables, and then published once
// it is durable; one sync serves all that are waiting. Any thread may use it.
class Sequencer {
 public:
  // All that is passed by reference must outlive it.
  Sequencer(const Runtime& runtime, const StoreOptions& options, const TailLimits& limits, Log& log,
            Snapshot recovered);
  // Commits that still wait then fail.
  ~Sequencer();

  // What readers see.
  [[nodiscard]] Snapshot Published() const;
  // What writers see: every batch that has a number.
  [[nodiscard]] Snapshot Newest() const;

  // Gives the batch its number. `record` holds `operations`, sealed. After a failure nothing has
  // changed, unless writes have stopped.
  Result<Snapshot> Commit(std::span<Operation> operations, LogRecord& record);
  // Reports when all up to `sequence` is published.
  void WhenPublished(Sequence sequence, Done done);

  // Has `change` edit a copy of a table, if that still exists, while no batch is being applied. It
  // must leave the live rows as they are. Readers see the result along with the newest batch.
  void Edit(TableId id, const std::function<void(LiveTable&)>& change);

  // Blocks until all up to `sequence` is durable.
  Result<void> Sync(Sequence sequence);

  // For good, since it is no longer known what the disk holds. Returns the error that says so.
  Failure StopWrites(const Error& cause);
  Result<void> CheckWritable() const;

  [[nodiscard]] std::uint64_t commits() const { return commits_; }

 private:
  void PaceWriteBack(std::size_t bytes);  // Needs commit_mutex_.
  void SyncWaiting();
  void Publish(Sequence sequence);
  // Need mutex_.
  void Advance(Snapshot next);
  void RequestSync();

  const Runtime& runtime_;
  const StoreOptions& options_;
  const TailLimits& limits_;
  Log& log_;
  std::atomic<std::uint64_t> commits_ = 0;
  std::atomic<bool> stopped_ = false;
  TaskScope tasks_;
  std::mutex commit_mutex_;  // Held from a batch's number to its last effect. Taken before mutex_.
  std::size_t unsent_bytes_ = 0;
  std::atomic<bool> is_writing_back_ = false;

  mutable std::mutex mutex_;
  Snapshot published_;
  Snapshot newest_;
  std::deque<Snapshot> catalogs_;  // Those not yet published, with the number that each needs.
  std::multimap<Sequence, Done> waiting_;
  bool sync_requested_ = false;
  std::optional<Error> failure_;  // Set once, never cleared.
};

}  // namespace winnow
