#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/result.h"
#include "base/stop_signal.h"

namespace winnow {

inline constexpr std::size_t kThreadsMax = 1024;

// `wanted`, if it is within the limit; for 0, the number of cores that this process may run on.
Result<std::size_t> ResolveThreads(std::size_t wanted);

// Runs loops on a fixed set of threads, of which the caller is number 0; so a pool of one runs
// everything in order, in line. One loop at a time, and a loop's body may not start another.
class ThreadPool {
 public:
  // The indexes [begin, end), and which thread has them: an index into per-thread scratch.
  struct Chunk {
    std::size_t begin;
    std::size_t end;
    std::size_t thread;
  };

  // `stop`, if given, must outlive the pool.
  explicit ThreadPool(std::size_t threads, const StopSignal* stop = nullptr);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] std::size_t threads() const { return helpers_.size() + 1; }
  // Fails if the work that this pool is for should end. Idle-class work also offers its core here.
  Result<void> CheckStop() const;

  // That all of its threads have used. For the thread that made it.
  [[nodiscard]] Duration cpu();

  // Covers [0, count) in chunks of `grain`, whose edges do not depend on the number of threads.
  // An exception from `body` ends the loop and is thrown again here.
  void ForEach(std::size_t count, std::size_t grain, const std::function<void(Chunk)>& body);

  // The same, ending early on failure or on a stop. The error is that of the first chunk, in
  // order, to fail.
  Result<void> TryEach(std::size_t count, std::size_t grain,
                       const std::function<Result<void>(Chunk)>& body);

 private:
  struct Loop {
    std::size_t count;
    std::size_t grain;
    const std::function<void(Chunk)>* body;
    std::atomic<std::size_t> next = 0;
    std::exception_ptr exception = nullptr;  // Guarded by mutex_.
  };

  void Help(std::size_t thread);
  void Work(Loop& loop, std::size_t thread);
  void Stop();
  void GiveWay() const;

  const StopSignal* stop_;
  const bool is_idle_class_;  // As the thread that made it was, and so as its own are.
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  Loop* loop_ = nullptr;  // Null once the running loop takes no more helpers.
  // Written under mutex_; atomic so that a thread can poll them briefly before it sleeps.
  std::atomic<std::uint64_t> loops_started_ = 0;
  std::atomic<std::size_t> helping_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> helpers_;
};

}  // namespace winnow
