// Where work runs that its caller does not wait for.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace winnow {

using Task = std::function<void()>;

// How work that may have to wait reports its end: once, and either before the call that started it
// returns or later on any thread. It must not block.
using Done = std::function<void(Result<void>)>;

// Any thread may use it. A task never runs inside the call that posts it, and must not throw.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;
  virtual void Post(Task task) = 0;
};

// Passed in, so that a simulation can run every task on one thread, in an order of its choosing.
class Executor : public TaskQueue {
 public:
  virtual void PostAfter(Duration delay, Task task) = 0;
  void Post(Task task) final { PostAfter(Duration::zero(), std::move(task)); }
};

// Its destructor waits for the tasks that are running, and drops the rest.
class ThreadExecutor final : public Executor {
 public:
  // Of its threads, and of those that they start.
  enum class Priority : std::uint8_t {
    kNormal,
    kSteady,  // A fair share of the cores, but a thread that wakes goes first.
    kLow,     // Only what nobody else wants.
  };

  ThreadExecutor(std::size_t threads, Priority priority);

  void PostAfter(Duration delay, Task task) override;

 private:
  void Serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::multimap<std::chrono::steady_clock::time_point, Task> tasks_;  // By when they are due.
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

// Lets an object post tasks that point back at it. Any thread may use it.
class TaskScope {
 public:
  // `task`, but doing nothing once the scope has been closed.
  [[nodiscard]] Task Guard(Task task) const;
  // Waits for the guarded tasks that are running, so none of them may call it.
  void Close();

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable idle;
    std::size_t running = 0;
    bool closed = false;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

// Calls job(0) to job(count - 1), which must not throw, on this thread and on whichever of `pool`'s
// come in time. It returns when all have ended. `pool` may be null.
void RunSideBySide(Executor* pool, std::size_t count, const std::function<void(std::size_t)>& job);

// Calls start(done), and blocks until `done` has been called. Not for an executor's own threads.
template <class Start>
Result<void> Await(const Start& start) {
  const auto promise = std::make_shared<std::promise<Result<void>>>();
  std::future<Result<void>> future = promise->get_future();
  start([promise](Result<void> result) { promise->set_value(std::move(result)); });
  return future.get();
}

}  // namespace winnow
