#include "net/workers.h"

#include <algorithm>
#include <system_error>

#include "base/thread_pool.h"

namespace winnow {
namespace {

constexpr int kCrowdedLooks = 4;

}  // namespace

Workers::~Workers() {
  loop_.Quit();
  spares_.clear();
  threads_.clear();
  const std::scoped_lock posts_have_returned(mutex_);
}

void Workers::Start() {
  while (threads_.size() < 2 * count_) threads_.emplace_back([this] { loop_.Run(); });
}

void Workers::Post(Task task) {
  const std::scoped_lock lock(mutex_);
  loop_.Post(std::move(task));
}

void Workers::PostLong(Task task) {
  const std::scoped_lock lock(mutex_);
  long_tasks_.push_back(std::move(task));
  if (long_runners_ >= std::max<std::size_t>(1, count_ / 2)) return;
  ++long_runners_;
  loop_.Post([this] { RunLong(); });
}

void Workers::RunLong() {
  std::unique_lock lock(mutex_);
  while (!long_tasks_.empty()) {
    const Task task = std::move(long_tasks_.front());
    long_tasks_.pop_front();
    lock.unlock();
    task();
    ++long_finished_;
    lock.lock();
  }
  --long_runners_;
}

bool Workers::BeginLingering() {
  if (crowded_ > 0) return false;
  if (++lingering_ <= count_) return true;
  --lingering_;
  crowded_ = kCrowdedLooks;
  return false;
}

void Workers::Relieve() {
  if (crowded_ > 0) --crowded_;
  std::erase_if(spares_, [](const std::future<void>& spare) {
    return spare.wait_for(Duration::zero()) == std::future_status::ready;
  });
  const std::uint64_t finished = finished_;
  // A thread that ends a long turn takes the next, and so is no help to new requests.
  const std::uint64_t freed = finished - long_finished_;
  const bool stalled = std::exchange(freed_before_, freed) == freed;
  const std::size_t threads = threads_.size() + spares_.size();
  if (!stalled || started_ - finished < threads) return;
  const auto help = [this] {
    const auto others_are_busy = [this] { return finished_ + threads_.size() <= started_; };
    do {
      loop_.RunOne(std::chrono::milliseconds(100));
    } while (others_are_busy());
  };
  try {
    for (std::size_t i = threads; i < std::min(2 * threads, kThreadsMax); ++i) {
      spares_.push_back(std::async(std::launch::async, help));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next call tries again.
  }
}

}  // namespace winnow
