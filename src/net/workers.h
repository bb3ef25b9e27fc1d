#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "base/executor.h"

namespace winnow {

// What the workers take their work from. Any thread may use it.
class EventLoop {
 public:
  virtual ~EventLoop() = default;
  virtual void Post(Task task) = 0;
  // Runs tasks and sockets' callbacks until Quit().
  virtual void Run() = 0;
  // Runs at most one, and says whether there was one within `patience`.
  virtual bool RunOne(Duration patience) = 0;
  virtual void Quit() = 0;
};

// The threads that serve connections. All of them run the event loop, so a request runs on the
// thread that read it while the others go on polling. Any thread may use it.
class Workers final : public TaskQueue {
 public:
  // Marks its thread as being in a turn.
  class Busy {
   public:
    explicit Busy(Workers& workers) : workers_(workers) { ++workers_.started_; }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { ++workers_.finished_; }

   private:
    Workers& workers_;
  };

  Workers(EventLoop& loop, std::size_t count) : loop_(loop), count_(count) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Quits the loop, and waits for the threads.
  ~Workers() override;

  void Start();
  void Post(Task task) override;
  // For the turns of long work. They queue for half of the workers, so that however many there are,
  // a new request finds a free one.
  void PostLong(Task task);

  // Whether this thread may wait briefly on one client. There are as many threads again for that.
  // While more clients than those want one, none gets it, so that all take their turns alike.
  bool BeginLingering();
  void EndLingering() { --lingering_; }

  // For one thread, now and then. If no worker has come free since the last call, all being held by
  // disks or by work that does not yield, this adds threads for as long as that lasts.
  void Relieve();

 private:
  void RunLong();

  EventLoop& loop_;
  const std::size_t count_;
  std::atomic<std::uint64_t> started_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> long_finished_ = 0;
  std::atomic<std::size_t> lingering_ = 0;
  std::atomic<int> crowded_ = 0;  // For how many more calls of Relieve().

  // Held over a post too: its task may lead to the loop's end before the post has returned.
  std::mutex mutex_;
  std::deque<Task> long_tasks_;
  std::size_t long_runners_ = 0;

  std::vector<std::jthread> threads_;
  std::list<std::future<void>> spares_;
  std::uint64_t freed_before_ = 0;
};

}  // namespace winnow
