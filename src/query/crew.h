#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "base/executor.h"

namespace winnow {

// Runs some jobs, each a bounded step at a time: the first on the caller's thread, and the others
// as tasks of an executor, which go on between its calls. Once the first has ended, the caller
// takes over any job that is not in a step. So it never waits for a task to start.
class Crew {
 public:
  // Does a step of that job, and says whether it has more. It is called for several jobs at once.
  using Step = std::function<Result<bool>(std::size_t job)>;

  // `helpers` must outlive it, and may be null if there is one job.
  Crew(std::size_t jobs, Executor* helpers, Step step)
      : helpers_(helpers), step_(std::move(step)), states_(jobs, State::kWaiting) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Waits for the steps that are running.
  ~Crew() { tasks_.Close(); }

  // Does one step, or waits for one to end. Says whether any job has more.
  Result<bool> Advance();

 private:
  enum class State : std::uint8_t { kWaiting, kRunning, kEnded };

  void Post(std::size_t job);
  // Says whether the job has more.
  bool Run(std::size_t job, std::unique_lock<std::mutex>& lock);

  Executor* const helpers_;
  const Step step_;
  bool has_started_ = false;
  std::mutex mutex_;
  std::condition_variable step_ended_;
  std::vector<State> states_;
  std::optional<Error> failure_;
  TaskScope tasks_;
};

}  // namespace winnow
