#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "store/folder.h"
#include "store/runtime.h"
#include "store/store_options.h"
#include "store/write_batch.h"

namespace winnow {

// Decides when a batch may take its number. As a table's background work falls behind, its writers
// are paced to a rate that falls smoothly to nothing, so they settle at what that work can sustain.
// Any thread may use it.
class Throttle {
 public:
  // All that is passed by reference must outlive it.
  Throttle(const Runtime& runtime, const StoreOptions& options, const TailLimits& limits,
           const Folder& folder)
      : runtime_(runtime), options_(options), limits_(limits), folder_(folder) {}

  // 0 where writers need not slow down, and 1 or more where they must wait.
  [[nodiscard]] double Backlog(const LiveTable& table, Sequence at) const;

  struct Wait {
    Duration time{};
    bool then_ask_again = false;
  };
  // Fails with ErrorCode::kNoRoom if the batch would eat into the disk's reserve, or if it would
  // have to wait for background work that is failing. Deletes and drops are never refused.
  // `bytes` leaves out its bodies, which take no memory.
  Result<Wait> Admit(std::span<const Operation> operations, std::size_t bytes,
                     const Snapshot& newest);

  // What background work knows: the unflushed memory of all tables, and each one's latest failure.
  void NoteUnflushed(std::size_t bytes) { unflushed_bytes_ = bytes; }
  [[nodiscard]] std::size_t unflushed_bytes() const { return unflushed_bytes_; }
  // Above this, flushes are due whatever the size of each tail.
  [[nodiscard]] std::size_t unflushed_bytes_max() const { return limits_.memory.limit() / 4; }
  void NoteFailure(TableId table, std::optional<Error> failure);
  // Of any table, if none is named.
  [[nodiscard]] std::optional<Error> failure(std::optional<TableId> table = {}) const;

  [[nodiscard]] std::uint64_t throttled() const { return throttled_; }

 private:
  Result<void> CheckDisk(std::size_t bytes);

  const Runtime& runtime_;
  const StoreOptions& options_;
  const TailLimits& limits_;
  const Folder& folder_;
  std::atomic<std::size_t> unflushed_bytes_ = 0;
  std::atomic<std::uint64_t> throttled_ = 0;
  // What may be written before the disk is asked again.
  std::atomic<std::int64_t> disk_credit_ = 0;

  mutable std::mutex mutex_;
  std::map<TableId, Error> failures_;
};

}  // namespace winnow
