#include "net/workers.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <system_error>

#include "base/thread_pool.h"

namespace winnow {
namespace {

constexpr int kCrowdedLooks = 4;
constexpr std::size_t kEventsMax = 256;
// With more done since the last poll, the next comes before the queue is empty.
constexpr std::uint64_t kUnpolledWorkMax = 4 * kEventsMax;
// How long quick work can hold up the rest, and after how many such periods of none the monitor
// sleeps.
constexpr std::chrono::milliseconds kMonitorPeriod{2};
constexpr int kQuietPeriodsMax = 50;

[[noreturn]] void ThrowSystemError(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

}  // namespace

Workers::Workers(std::size_t count, std::size_t cores)
    : count_(count),
      cores_(cores),
      poller_(::epoll_create1(EPOLL_CLOEXEC)),
      alarm_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = alarm_}};
  if (::epoll_ctl(poller_, EPOLL_CTL_ADD, alarm_, &event) != 0)
    ThrowSystemError("cannot poll sockets");
}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    is_quitting_ = true;
    ::eventfd_write(alarm_, 1);
    wanted_.notify_all();
    monitored_.notify_all();
  }
  spares_.clear();
  threads_.clear();
  ::close(alarm_);
  ::close(poller_);
}

void Workers::Start() {
  while (threads_.size() < 2 * count_) threads_.emplace_back([this] { Serve(false); });
  threads_.emplace_back([this] { Monitor(); });
}

void Workers::Serve(bool is_spare) {
  std::unique_lock lock(mutex_);
  while (!is_quitting_) {
    if (!is_polling_ && (ready_.empty() || finished_ - finished_at_poll_ > kUnpolledWorkMax)) {
      if (is_spare && idle_ > 0) return CallHelp();
      Poll(lock);
    } else if (!ready_.empty()) {
      RunNext(lock);
    } else if (is_spare) {
      return;
    } else {
      ++idle_;
      wanted_.wait(lock);
      --idle_;
    }
  }
}

void Workers::RunNext(std::unique_lock<std::mutex>& lock) {
  Work work = std::move(ready_.front());
  ready_.pop_front();
  ++quick_;
  lock.unlock();
  Seat seat(*this);
  work(seat);
  work = nullptr;
  lock.lock();
  if (!seat.has_stepped_aside_) --quick_;
  ++finished_;
}

void Workers::Poll(std::unique_lock<std::mutex>& lock) {
  std::array<epoll_event, kEventsMax> events;  // Filled as far as it is used.
  const bool may_wait = ready_.empty();
  is_polling_ = true;
  lock.unlock();
  const int count =
      std::max(::epoll_wait(poller_, events.data(), events.size(), may_wait ? -1 : 0), 0);
  lock.lock();
  is_polling_ = is_alarmed_ = false;
  finished_at_poll_ = finished_;
  // So few would have piled up only if the thread had time to spare.
  if (may_wait && count <= 2) ++rests_;
  for (const epoll_event& event : std::span(events).first(count)) {
    if (event.data.fd == alarm_) continue;
    Watch& watch = watches_[event.data.fd];
    watch.has_ended |= (event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    watch.is_signalled = !watch.work;
    if (watch.work) ready_.push_back(std::exchange(watch.work, nullptr));
  }
  if (std::exchange(is_monitor_asleep_, false)) monitored_.notify_one();
}

void Workers::CallHelp() {
  if (is_polling_ && !ready_.empty() && !std::exchange(is_alarmed_, true)) {
    ::eventfd_write(alarm_, 1);
  } else if (!is_polling_) {
    wanted_.notify_one();
  }
}

void Workers::Seat::StepAside() {
  if (std::exchange(has_stepped_aside_, true)) return;
  const std::scoped_lock lock(workers_.mutex_);
  if (--workers_.quick_ == 0) workers_.CallHelp();
}

void Workers::Monitor() {
  std::unique_lock lock(mutex_);
  for (int quiet_periods = 0; !is_quitting_;) {
    const std::uint64_t finished = finished_;
    const std::uint64_t rests = rests_;
    if (quiet_periods < kQuietPeriodsMax) {
      monitored_.wait_for(lock, kMonitorPeriod);
    } else {
      is_monitor_asleep_ = true;
      monitored_.wait(lock, [&] { return !is_monitor_asleep_ || is_quitting_; });
      quiet_periods = 0;
      continue;
    }
    const bool is_stuck = finished_ == finished;
    quiet_periods = is_stuck && is_polling_ && quick_ == 0 ? quiet_periods + 1 : 0;
    if (is_stuck || (rests_ == rests && quick_ < cores_)) CallHelp();
  }
}

void Workers::Push(Work work) {
  ready_.push_back(std::move(work));
  if (quick_ == 0) CallHelp();
}

void Workers::Post(Task task) {
  PostWork([task = std::move(task)](Seat& /*seat*/) { task(); });
}

void Workers::PostWork(Work work) {
  const std::scoped_lock lock(mutex_);
  Push(std::move(work));
}

void Workers::PostLong(Work work) {
  const std::scoped_lock lock(mutex_);
  long_work_.push_back(std::move(work));
  if (long_runners_ >= std::max<std::size_t>(1, count_ / 2)) return;
  ++long_runners_;
  Push([this](Seat& seat) { RunLong(seat); });
}

void Workers::RunLong(Seat& seat) {
  seat.StepAside();
  std::unique_lock lock(mutex_);
  while (!long_work_.empty()) {
    const Work work = std::move(long_work_.front());
    long_work_.pop_front();
    lock.unlock();
    work(seat);
    lock.lock();
  }
  --long_runners_;
}

void Workers::Await(int socket, Wanted wanted, Work work) {
  const std::scoped_lock lock(mutex_);
  if (socket >= std::ssize(watches_)) watches_.resize(socket + 1);
  Watch& watch = watches_[socket];
  if (watch.wanted != wanted) {
    // The system then reports what the socket has already.
    epoll_event event{.events = EPOLLET, .data = {.fd = socket}};
    event.events |= wanted == Wanted::kInput ? EPOLLIN | EPOLLRDHUP : EPOLLOUT;
    if (wanted == Wanted::kEither) event.events |= EPOLLIN;
    if (::epoll_ctl(poller_, watch.wanted == Wanted::kNothing ? EPOLL_CTL_ADD : EPOLL_CTL_MOD,
                    socket, &event) != 0) {
      ThrowSystemError("cannot poll the socket");
    }
    watch = {wanted, false, false, {}};
  }
  if (std::exchange(watch.is_signalled, false) || std::exchange(watch.has_ended, false))
    return Push(std::move(work));
  watch.work = std::move(work);
}

void Workers::Ignore(int socket) {
  const std::scoped_lock lock(mutex_);
  if (socket >= std::ssize(watches_) || watches_[socket].wanted == Wanted::kNothing) return;
  ::epoll_ctl(poller_, EPOLL_CTL_DEL, socket, nullptr);
  watches_[socket] = {};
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
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(finished_before_, finished_) != finished_ || is_polling_ || idle_ > 0) return;
  }
  const std::size_t threads = 2 * count_ + spares_.size();
  try {
    for (std::size_t i = threads; i < std::min(2 * threads, kThreadsMax); ++i) {
      spares_.push_back(std::async(std::launch::async, [this] { Serve(true); }));
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next call tries again.
  }
}

}  // namespace winnow
