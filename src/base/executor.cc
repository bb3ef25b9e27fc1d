#include "base/executor.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace winnow {
namespace {

// The kernel's struct sched_attr, which the C library does not declare.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = SCHED_BATCH;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t slice_nanoseconds = 0;
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

// Where the kernel refuses, the thread merely competes as an equal.
void SetPriority(ThreadExecutor::Priority priority) {
  if (priority == ThreadExecutor::Priority::kNormal) return;
  SchedulingAttributes attributes{.nice = ::getpriority(PRIO_PROCESS, 0)};
  // Unlike a high nice value, this class loses its core the moment another thread wakes.
  if (priority == ThreadExecutor::Priority::kLow) attributes.policy = SCHED_IDLE;
  // Since Linux 6.12 so does a thread with a longer slice, and it keeps its share.
  attributes.slice_nanoseconds = 10'000'000;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

ThreadExecutor::ThreadExecutor(std::size_t threads, Priority priority) {
  for (std::size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this, priority](const std::stop_token& stop) {
      SetPriority(priority);
      Serve(stop);
    });
  }
}

void ThreadExecutor::PostAfter(Duration delay, Task task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
  }
  changed_.notify_one();
}

void ThreadExecutor::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    const auto due = tasks_.begin()->first;
    if (due > std::chrono::steady_clock::now()) {
      changed_.wait_until(lock, stop, due,
                          [&] { return tasks_.empty() || tasks_.begin()->first != due; });
      continue;
    }
    Task task = std::move(tasks_.extract(tasks_.begin()).mapped());
    // This thread may have been the one that was watching the time for the others.
    if (!tasks_.empty()) changed_.notify_one();
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
  }
}

void RunSideBySide(Executor* pool, std::size_t count, const std::function<void(std::size_t)>& job) {
  struct Shared {
    std::atomic<std::size_t> taken = 0;
    std::atomic<std::size_t> ended = 0;
  };
  const auto shared = std::make_shared<Shared>();
  // One that comes late finds nothing to take, and so never touches `job`.
  const auto work = [shared, count, &job] {
    for (std::size_t next = shared->taken++; next < count; next = shared->taken++) {
      job(next);
      if (++shared->ended == count) shared->ended.notify_one();
    }
  };
  for (std::size_t helper = 1; helper < count && pool != nullptr; ++helper) pool->Post(work);
  work();
  for (std::size_t ended = shared->ended; ended < count; ended = shared->ended) {
    shared->ended.wait(ended);
  }
}

Task TaskScope::Guard(Task task) const {
  return [state = state_, task = std::move(task)]() mutable {
    std::unique_lock lock(state->mutex);
    if (state->closed) return;
    ++state->running;
    lock.unlock();
    task();
    task = nullptr;  // What it holds may point at the scope's owner too.
    lock.lock();
    if (--state->running == 0) state->idle.notify_all();
  };
}

void TaskScope::Close() {
  std::unique_lock lock(state_->mutex);
  state_->closed = true;
  state_->idle.wait(lock, [&] { return state_->running == 0; });
}

}  // namespace winnow
