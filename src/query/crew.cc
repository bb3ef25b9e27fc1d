#include "query/crew.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/guarded.h"

namespace winnow {

// A task is one step, so that queries which share the executor take turns. If it cannot be posted,
// the caller does that job.
void Crew::Post(std::size_t job) {
  std::ignore = Guarded([&]() -> Result<void> {
    helpers_->Post(tasks_.Guard([this, job] {
      std::unique_lock lock(mutex_);
      if (failure_ || states_[job] != State::kWaiting || !Run(job, lock)) return;
      lock.unlock();
      Post(job);
    }));
    return {};
  });
}

bool Crew::Run(std::size_t job, std::unique_lock<std::mutex>& lock) {
  states_[job] = State::kRunning;
  lock.unlock();
  Result<bool> more = Guarded([&] { return step_(job); });
  lock.lock();
  states_[job] = more && *more ? State::kWaiting : State::kEnded;
  if (!more && !failure_) failure_ = std::move(more.error());
  step_ended_.notify_one();
  return states_[job] == State::kWaiting;
}

Result<bool> Crew::Advance() {
  if (!std::exchange(has_started_, true)) {
    for (std::size_t job = 1; job < states_.size(); ++job) Post(job);
  }
  std::unique_lock lock(mutex_);
  const auto find = [&](State state) {
    return static_cast<std::size_t>(std::ranges::find(states_, state) - states_.begin());
  };
  if (failure_) return Fail(*failure_);
  if (find(State::kWaiting) < states_.size()) {
    Run(find(State::kWaiting), lock);
  } else if (find(State::kRunning) < states_.size()) {
    step_ended_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions): it is called again.
  }
  if (failure_) return Fail(*failure_);
  return std::min(find(State::kWaiting), find(State::kRunning)) < states_.size();
}

}  // namespace winnow
