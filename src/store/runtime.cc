#include "store/runtime.h"

#include "base/thread_pool.h"

namespace winnow {
namespace {

// More than the jobs that may be installed at once, so that timers are on time.
constexpr std::size_t kForegroundThreads = 8;
constexpr std::size_t kSteadyThreads = 6;  // Two each for flushes, urgent merges and orders.
constexpr std::size_t kBackgroundThreads = 2;

}  // namespace

SystemRuntime::SystemRuntime(std::size_t memory_bytes)
    : files_(NewPosixFileSystem()),
      memory_(memory_bytes),
      log_(1, ThreadExecutor::Priority::kNormal),
      foreground_(kForegroundThreads, ThreadExecutor::Priority::kNormal),
      steady_(kSteadyThreads, ThreadExecutor::Priority::kSteady),
      background_(kBackgroundThreads, ThreadExecutor::Priority::kLow),
      helper_threads_(*ResolveThreads(0) - 1),
      helpers_(helper_threads_, ThreadExecutor::Priority::kNormal),
      writers_(helper_threads_ + 1, ThreadExecutor::Priority::kSteady) {}

}  // namespace winnow
