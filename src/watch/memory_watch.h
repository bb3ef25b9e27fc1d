#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "base/clock.h"
#include "base/executor.h"
#include "base/memory_budget.h"
#include "base/process_memory.h"

namespace winnow {

// Holds a whole process to its budget. A few times a second it measures what the process has beyond
// its reservations and caches: connections, stacks, the directories of open files, and whatever the
// allocator keeps. It has the allocator give back what it can, and tells the budget of the rest.
class MemoryWatch {
 public:
  struct Process {
    std::function<std::size_t()> measure = AnonymousBytes;
    std::function<void()> release = ReleaseFreeHeap;
  };

  // Both references must outlive it.
  MemoryWatch(MemoryBudget budget, const Clock& clock, Executor& timers, Process process);
  ~MemoryWatch() { tasks_.Close(); }

 private:
  void Look();
  [[nodiscard]] std::size_t Uncounted(std::size_t resident) const;

  MemoryBudget budget_;
  const Clock& clock_;
  Executor& timers_;
  const Process process_;
  std::array<std::size_t, 5> samples_{};  // The latest, in no order.
  std::size_t looks_ = 0;
  std::size_t least_since_release_ = 0;
  Duration release_at_{};  // Not before.
  TaskScope tasks_;
};

}  // namespace winnow
