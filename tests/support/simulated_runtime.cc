#include "support/simulated_runtime.h"

#include <optional>
#include <stdexcept>

namespace winnow {

bool SimulatedRuntime::RunOne() {
  std::vector<std::pair<Lane*, std::multimap<Duration, Task>::iterator>> due;
  for (Lane* lane : {&log_, &foreground_, &steady_, &background_}) {
    const auto end = lane->tasks.upper_bound(now_);
    for (auto task = lane->tasks.begin(); task != end && !lane->held; ++task) {
      due.emplace_back(lane, task);
    }
  }
  if (due.empty()) return false;
  const auto [lane, task] = due[random_.Below(due.size())];
  lane->tasks.extract(task).mapped()();
  return true;
}

void SimulatedRuntime::AdvanceToNextTask(Duration latest) {
  for (const Lane* lane : {&log_, &foreground_, &steady_, &background_}) {
    if (!lane->held && !lane->tasks.empty()) latest = std::min(latest, lane->tasks.begin()->first);
  }
  now_ = std::max(now_, latest);
}

void SimulatedRuntime::RunUntil(const std::function<bool()>& done) {
  const Duration end = now_ + std::chrono::hours(1);
  while (!done()) {
    if (RunOne()) continue;
    if (now_ >= end) throw std::runtime_error("it did not happen within an hour");
    AdvanceToNextTask(end);
  }
}

void SimulatedRuntime::RunFor(Duration time) {
  for (const Duration end = now_ + time;; AdvanceToNextTask(end)) {
    while (RunOne()) {
    }
    if (now_ >= end) return;
  }
}

Result<void> SimulatedRuntime::Await(const std::function<void(Done)>& start) {
  const auto result = std::make_shared<std::optional<Result<void>>>();
  start([result](Result<void> ended) { *result = std::move(ended); });
  RunUntil([&] { return result->has_value(); });
  return **result;
}

}  // namespace winnow
