#pragma once

#include "store/runtime.h"
#include "support/memory_file_system.h"

namespace winnow {

// Real threads and a real clock, over a disk in memory. It must outlive its stores.
class TestRuntime {
 public:
  explicit TestRuntime(std::size_t memory_bytes = std::size_t{1} << 30) : memory_(memory_bytes) {}

  [[nodiscard]] Runtime get() {
    return {files_, clock_, log_, work_, work_, work_, memory_, {}, &work_, 2};
  }
  [[nodiscard]] MemoryFileSystem& files() { return files_; }

 private:
  MemoryFileSystem files_;
  SystemClock clock_;
  MemoryBudget memory_;
  ThreadExecutor log_{1, ThreadExecutor::Priority::kNormal};
  ThreadExecutor work_{4, ThreadExecutor::Priority::kNormal};
};

}  // namespace winnow
