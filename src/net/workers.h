#pragma once

#include <atomic>
#include <condition_variable>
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

// The threads that serve connections. One polls the sockets, and then runs what is ready itself.
//
// Waking a thread costs more than a small request does. So work counts as quick, and wakes nobody,
// until it steps aside: then another thread takes over the polling and the queue. A monitor sends
// help if quick work turns out slow, or fills a core. Any thread may use it.
class Workers final : public TaskQueue {
 public:
  // A thread's spell at one piece of work.
  class Seat {
   public:
    // For work that may take long or block.
    void StepAside();
    [[nodiscard]] bool has_stepped_aside() const { return has_stepped_aside_; }

   private:
    friend class Workers;
    explicit Seat(Workers& workers) : workers_(workers) {}

    Workers& workers_;
    bool has_stepped_aside_ = false;
  };
  using Work = std::function<void(Seat&)>;
  enum class Wanted : std::uint8_t { kNothing, kInput, kRoom, kEither };

  // Throws std::system_error if the system has no descriptors for it.
  Workers(std::size_t count, std::size_t cores);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Waits for the threads, and drops the work that is left.
  ~Workers() override;

  void Start();
  void Post(Task task) override;
  void PostWork(Work work);
  // For the turns of long work. They queue for half of the workers, so that however many there are,
  // a new request finds a free one.
  void PostLong(Work work);

  // Runs `work` once the socket has what is wanted, and maybe sooner. Its owner must have used up
  // what it had of that. Throws std::system_error if the system cannot watch it.
  void Await(int socket, Wanted wanted, Work work);
  // Until the next Await(), nothing that happens to the socket wakes a thread. Also before it is
  // closed.
  void Ignore(int socket);

  // Whether this thread may wait briefly on one client. There are as many threads again for that.
  // While more clients than those want one, none gets it, so that all take their turns alike.
  bool BeginLingering();
  void EndLingering() { --lingering_; }

  // For one thread, now and then. If no worker has come free since the last call, all being held by
  // disks or by work that does not yield, this adds threads for as long as that lasts.
  void Relieve();

 private:
  struct Watch {
    Wanted wanted = Wanted::kNothing;
    bool is_signalled = false;  // Since its work was last run.
    bool has_ended = false;     // Its input has, which is signalled only once.
    Work work;
  };

  void Serve(bool is_spare);
  void Monitor();
  void RunLong(Seat& seat);
  // These need mutex_.
  void RunNext(std::unique_lock<std::mutex>& lock);
  void Poll(std::unique_lock<std::mutex>& lock);
  void Push(Work work);
  void CallHelp();

  const std::size_t count_;
  const std::size_t cores_;
  const int poller_;
  const int alarm_;  // Ends a poll.
  std::atomic<std::size_t> lingering_ = 0;
  std::atomic<int> crowded_ = 0;  // For how many more calls of Relieve().

  // Held over a post too: its work may lead to the end of all this before the post has returned.
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable monitored_;
  std::deque<Work> ready_;
  std::vector<Watch> watches_;  // By descriptor.
  std::deque<Work> long_work_;
  std::size_t long_runners_ = 0;
  std::size_t quick_ = 0;  // Threads at work that have not stepped aside.
  std::size_t idle_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t finished_at_poll_ = 0;
  std::uint64_t rests_ = 0;  // Polls that waited.
  bool is_polling_ = false;
  bool is_alarmed_ = false;
  bool is_monitor_asleep_ = false;
  bool is_quitting_ = false;

  std::vector<std::jthread> threads_;
  std::list<std::future<void>> spares_;
  std::uint64_t finished_before_ = 0;
};

}  // namespace winnow
