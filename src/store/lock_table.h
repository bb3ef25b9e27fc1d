#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "store/runtime.h"
#include "table/schema.h"

namespace winnow {

// A key of a table; or, under one of these two, a string.
struct LockName {
  static constexpr TableId kTableNames = 0;
  static constexpr TableId kTokens = ~TableId{0};

  TableId table;
  Value key;

  bool operator==(const LockName&) const = default;
  struct Hasher {
    std::size_t operator()(const LockName& name) const { return Hash(name.key) + name.table; }
  };
};

// Locks that are granted in the order that they were asked for. A waiter holds no thread. Any
// thread may use it.
class LockTable {
 private:
  struct Lock;
  using Entry = std::pair<const LockName, Lock>;

 public:
  // One transaction's part of the table, which only the table touches.
  class Owner {
   public:
    // Not while it waits.
    [[nodiscard]] std::size_t locks_held() const { return held_.size(); }

   private:
    friend class LockTable;

    std::vector<Entry*> held_;
    Entry* awaited_ = nullptr;
    LockMode awaited_mode_ = LockMode::kShared;
    Duration deadline_{};
    Done wake_;
  };

  // `runtime` must outlive the table.
  LockTable(const Runtime& runtime, Duration wait_max) : runtime_(runtime), wait_max_(wait_max) {}
  ~LockTable() { tasks_.Close(); }

  // A shared lock may be made exclusive.
  bool TryAcquire(Owner& owner, const LockName& name, LockMode mode);
  // Reports, from the foreground executor, that the lock is the owner's or that the wait has
  // failed.
  void Acquire(Owner& owner, const LockName& name, LockMode mode, Done wake);
  // Fails the owner's wait, if there is one.
  void Interrupt(Owner& owner);
  // The owner must not be waiting.
  void ReleaseAll(Owner& owner);

 private:
  struct Lock {
    LockMode mode = LockMode::kShared;
    std::vector<Owner*> holders;
    std::vector<Owner*> queue;
  };

  // These need mutex_.
  static bool Admits(const Lock& lock, const Owner& owner, LockMode mode);
  static bool TryGrant(Entry& entry, Owner& owner, LockMode mode);
  static void Grant(Entry& entry, Owner& owner, LockMode mode);
  static bool WaitsForItself(const Owner& owner);
  void GrantQueued(Entry& entry);
  void EndWait(Owner& owner, Result<void> result);
  void GiveUp(Owner& owner, Failure why);
  void WatchDeadlines();

  const Runtime& runtime_;
  const Duration wait_max_;
  TaskScope tasks_;

  std::mutex mutex_;
  std::unordered_map<LockName, Lock, LockName::Hasher> locks_;
  std::deque<Owner*> waiters_;  // By deadline.
  bool watching_ = false;
};

}  // namespace winnow
