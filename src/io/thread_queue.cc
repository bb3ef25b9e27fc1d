#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/guarded.h"
#include "io/file_system.h"

namespace winnow {
namespace {

class ThreadQueue final : public ReadQueue {
 public:
  ThreadQueue() { outcomes_.reserve(kReadsMax); }
  ThreadQueue(const ThreadQueue&) = delete;
  ThreadQueue& operator=(const ThreadQueue&) = delete;
  ~ThreadQueue() override {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    lock.unlock();
    asked_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  std::size_t Start(std::span<const Read> reads) override {
    const std::scoped_lock lock(mutex_);
    try {
      while (threads_.size() < std::min(unfinished_ + reads.size(), kThreadsMax)) {
        threads_.emplace_back([this] { Serve(); });
      }
    } catch (const std::system_error&) {
      if (threads_.empty()) return 0;
    }
    waiting_.insert(waiting_.end(), reads.begin(), reads.end());
    unfinished_ += reads.size();
    for (std::size_t i = 0; i < reads.size(); ++i) asked_.notify_one();
    return reads.size();
  }

  void Reap(bool waits, std::vector<Outcome>& outcomes) override {
    std::unique_lock lock(mutex_);
    if (waits) ended_.wait(lock, [&] { return !outcomes_.empty(); });
    outcomes.insert(outcomes.end(), outcomes_.begin(), outcomes_.end());
    outcomes_.clear();
  }

 private:
  static constexpr std::size_t kThreadsMax = 32;

  void Serve() {
    for (std::unique_lock lock(mutex_);;) {
      asked_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      const Read read = waiting_.front();
      waiting_.pop_front();
      lock.unlock();
      const Result<void> done = Guarded([&] { return read.file->ReadAt(read.offset, read.into); });
      lock.lock();
      --unfinished_;
      outcomes_.push_back({read.ticket, done.has_value()});
      ended_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable asked_;
  std::condition_variable ended_;
  std::deque<Read> waiting_;
  std::vector<Outcome> outcomes_;
  std::size_t unfinished_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace

std::unique_ptr<ReadQueue> NewThreadQueue() { return std::make_unique<ThreadQueue>(); }

}  // namespace winnow
