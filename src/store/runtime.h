// What a store needs from the world around it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/executor.h"
#include "base/memory_budget.h"
#include "io/file_system.h"

namespace winnow {

// All of it must outlive the store.
struct Runtime {
  FileSystem& files;
  const Clock& clock;
  Executor& log;         // Its syncs alone, so that a commit never queues behind other work.
  Executor& foreground;  // Timers, checkpoints, and statements that had to wait.
  Executor& steady;      // Flushes and urgent merges, which must go on under any load.
  Executor& background;  // Merges and graphs.
  MemoryBudget memory;
  // Told, in one line and on any thread, what background work did or why it could not. May be
  // empty.
  std::function<void(bool is_failure, std::string_view message)> report;
  // Threads that join a query which scans many rows. With none, each query runs on one.
  Executor* helpers = nullptr;
  std::size_t helper_threads = 0;
  // One thread for each core, for the jobs that a batch makes for each of its tables. If it is
  // null, they run in line or on `steady`.
  Executor* writers = nullptr;
};

// The operating system's.
class SystemRuntime {
 public:
  explicit SystemRuntime(std::size_t memory_bytes = DefaultMemoryBudget());

  [[nodiscard]] Runtime get() {
    return {*files_, clock_, log_,      foreground_,     steady_,  background_,
            memory_, {},     &helpers_, helper_threads_, &writers_};
  }

 private:
  std::unique_ptr<FileSystem> files_;
  SystemClock clock_;
  MemoryBudget memory_;
  ThreadExecutor log_;
  ThreadExecutor foreground_;
  ThreadExecutor steady_;
  ThreadExecutor background_;
  std::size_t helper_threads_;
  ThreadExecutor helpers_;
  ThreadExecutor writers_;
};

}  // namespace winnow
