#include "load/open_loop.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/cpu_time.h"

namespace winnow::load {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Duration kGrace = std::chrono::seconds(1);
constexpr Duration kSilenceMax = std::chrono::minutes(2);
// Then replies are read, so that those are timed on time.
constexpr std::size_t kSendsInARowMax = 16;

Duration Now() { return SystemClock().Elapsed(); }
float Milliseconds(Duration time) { return std::chrono::duration<float, std::milli>(time).count(); }

Failure PollFailure() {
  return Fail(ErrorCode::kSystem, "cannot poll connections: {}",
              std::generic_category().message(errno));
}

}  // namespace

struct OpenLoop::Schedule {
  [[nodiscard]] Duration DueOf(std::uint64_t request) const {
    return rate == 0
               ? Duration()
               : std::chrono::duration_cast<Duration>(Seconds(static_cast<double>(request) / rate));
  }

  double rate;  // 0: all at once, and in the order of the keys.
  GoesOn goes_on;
  std::uint64_t total = ~std::uint64_t{0};  // Once it is known.
};

double Run::Percentile(double share) const {
  if (latencies.empty()) return 0;
  return latencies[static_cast<std::size_t>(share * static_cast<double>(latencies.size() - 1))];
}

OpenLoop::OpenLoop(Products& products, std::uint64_t keys)
    : products_(products), keys_(keys), poller_(::epoll_create1(EPOLL_CLOEXEC)) {
  ::prctl(PR_SET_TIMERSLACK, 1);  // Or each request would be up to 50 microseconds late.
}

OpenLoop::~OpenLoop() { ::close(poller_); }

Result<std::unique_ptr<OpenLoop>> OpenLoop::Connect(const Address& address, std::size_t connections,
                                                    Products& products, std::uint64_t keys) {
  std::unique_ptr<OpenLoop> loop(new OpenLoop(products, keys));
  for (std::size_t number = 0; number < connections; ++number) {
    WINNOW_ASSIGN(RespLink link, RespLink::Connect(address));
    WINNOW_TRY(link.Call({"PING"}));
    epoll_event event{.events = EPOLLIN, .data = {.u64 = number}};
    if (::epoll_ctl(loop->poller_, EPOLL_CTL_ADD, link.descriptor(), &event) != 0)
      return PollFailure();
    loop->links_.push_back(std::move(link));
    loop->free_.push_back(number);
  }
  loop->due_.resize(connections);
  return loop;
}

Result<void> OpenLoop::Await(Duration patience, Duration start, Run& run) {
  std::array<epoll_event, 64> events;  // Filled as far as it is used.
  const timespec limit{patience / std::chrono::seconds(1),
                       (patience % std::chrono::seconds(1)).count()};
  const int count = ::epoll_pwait2(poller_, events.data(), events.size(), &limit, nullptr);
  if (count < 0) return errno == EINTR ? Result<void>() : PollFailure();
  if (count == 0 && patience == kSilenceMax)
    return Fail(ErrorCode::kSystem, "the server has not answered for two minutes");
  const Duration now = Now() - start;
  for (const epoll_event& event : std::span(events).first(count)) {
    const std::size_t link = event.data.u64;
    WINNOW_ASSIGN(const bool is_whole, links_[link].ReceiveLine());
    if (!is_whole) continue;
    run.latencies.push_back(Milliseconds(now - due_[link]));
    ++run.completed;
    free_.push_back(link);
  }
  return {};
}

Result<Run> OpenLoop::Follow(Schedule& schedule) {
  Run run{.rate = schedule.rate, .latencies = {}};
  const Duration cpu = ThreadCpu();
  const Duration start = Now();
  for (std::uint64_t sent = 0; sent < schedule.total || free_.size() < links_.size();) {
    const Duration now = Now() - start;
    if (schedule.goes_on && !schedule.goes_on(Seconds(now).count(), run.latencies)) {
      schedule.goes_on = nullptr;
      schedule.total =
          std::max(sent, static_cast<std::uint64_t>(Seconds(now).count() * schedule.rate));
    }
    if (schedule.rate != 0 && !schedule.goes_on && now > schedule.DueOf(schedule.total) + kGrace) {
      for (; sent < schedule.total; ++sent)
        run.latencies.push_back(Milliseconds(now - schedule.DueOf(sent)));
    }
    const auto may_send = [&] { return sent < schedule.total && !free_.empty(); };
    for (std::size_t i = 0; i < kSendsInARowMax && may_send() && schedule.DueOf(sent) <= now;
         ++i, ++sent) {
      due_[free_.front()] = schedule.DueOf(sent);
      WINNOW_TRY(links_[free_.front()].Send(
          products_.Write(schedule.rate == 0 ? sent : random_.Below(keys_))));
      free_.pop_front();
    }
    if (!may_send() && free_.size() == links_.size()) break;
    WINNOW_TRY(Await(
        may_send() ? std::max(schedule.DueOf(sent) - (Now() - start), Duration()) : kSilenceMax,
        start, run));
  }
  run.seconds = Seconds(Now() - start).count();
  run.busy_share = Seconds(ThreadCpu() - cpu).count() / run.seconds;
  std::ranges::sort(run.latencies);
  return run;
}

Result<Run> OpenLoop::Write(double rate, const GoesOn& goes_on) {
  Schedule schedule{rate, goes_on};
  return Follow(schedule);
}

Result<Run> OpenLoop::Fill() {
  Schedule schedule{0, nullptr, keys_};
  return Follow(schedule);
}

}  // namespace winnow::load
