#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <optional>

#include "base/cpu_time.h"

namespace winnow {
namespace {

// Waking a sleeping thread takes longer than the gap between most loops of a build.
template <class Condition>
void PollBriefly(Condition ready) {
  constexpr int kYieldsMax = 200;
  for (int i = 0; i < kYieldsMax && !ready(); ++i) std::this_thread::yield();
}

}  // namespace

Result<std::size_t> ResolveThreads(std::size_t wanted) {
  if (wanted > kThreadsMax) {
    return Fail(ErrorCode::kInvalidInput, "threads is {}, and the limit is {}", wanted,
                kThreadsMax);
  }
  if (wanted != 0) return wanted;
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&allowed));
  }
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, kThreadsMax);
}

ThreadPool::ThreadPool(std::size_t threads, const StopSignal* stop)
    : stop_(stop), is_idle_class_(::sched_getscheduler(0) == SCHED_IDLE) {
  try {
    for (std::size_t thread = 1; thread < threads; ++thread) {
      helpers_.emplace_back([this, thread] { Help(thread); });
    }
  } catch (...) {
    Stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { Stop(); }

Duration ThreadPool::cpu() {
  Duration sum = ThreadCpu();
  for (std::thread& helper : helpers_) sum += ThreadCpu(helper);
  return sum;
}

void ThreadPool::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

// The kernel now and then picks a thread of the idle class although another wants its core, and
// leaves it there until the next tick, which is milliseconds away.
void ThreadPool::GiveWay() const {
  if (is_idle_class_) std::this_thread::yield();
}

Result<void> ThreadPool::CheckStop() const {
  GiveWay();
  return stop_ == nullptr ? Result<void>() : stop_->Check();
}

void ThreadPool::ForEach(std::size_t count, std::size_t grain,
                         const std::function<void(Chunk)>& body) {
  Loop loop{.count = count, .grain = grain, .body = &body};
  if (count > grain && !helpers_.empty()) {
    const std::scoped_lock lock(mutex_);
    loop_ = &loop;
    ++loops_started_;
    started_.notify_all();
  }
  Work(loop, 0);
  PollBriefly([this] { return helping_ == 0; });
  std::unique_lock lock(mutex_);
  loop_ = nullptr;
  finished_.wait(lock, [this] { return helping_ == 0; });
  if (loop.exception) std::rethrow_exception(loop.exception);
}

Result<void> ThreadPool::TryEach(std::size_t count, std::size_t grain,
                                 const std::function<Result<void>(Chunk)>& body) {
  std::mutex mutex;
  std::optional<Error> error;
  std::atomic<std::size_t> failed_at = count;
  ForEach(count, grain, [&](Chunk chunk) {
    if (chunk.begin > failed_at) return;
    Result<void> done = CheckStop();
    if (done) done = body(chunk);
    if (done) return;
    const std::scoped_lock lock(mutex);
    if (chunk.begin > failed_at) return;
    failed_at = chunk.begin;
    error = std::move(done.error());
  });
  if (error) return Fail(std::move(*error));
  return {};
}

void ThreadPool::Help(std::size_t thread) {
  for (std::uint64_t seen = 0;;) {
    PollBriefly([&] { return loops_started_ != seen; });
    std::unique_lock lock(mutex_);
    started_.wait(lock, [&] { return stopping_ || loops_started_ != seen; });
    if (stopping_) return;
    seen = loops_started_;
    Loop* loop = loop_;
    if (loop == nullptr) continue;
    ++helping_;
    lock.unlock();
    Work(*loop, thread);
    lock.lock();
    if (--helping_ == 0) finished_.notify_one();
  }
}

void ThreadPool::Work(Loop& loop, std::size_t thread) {
  try {
    for (;;) {
      const std::size_t begin = loop.next.fetch_add(loop.grain);
      if (begin >= loop.count) return;
      (*loop.body)({begin, std::min(begin + loop.grain, loop.count), thread});
      GiveWay();
    }
  } catch (...) {
    loop.next = loop.count;
    const std::scoped_lock lock(mutex_);
    loop.exception = std::current_exception();
  }
}

}  // namespace winnow
