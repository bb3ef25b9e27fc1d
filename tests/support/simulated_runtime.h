#pragma once

#include <functional>
#include <map>

#include "base/random.h"
#include "store/runtime.h"
#include "support/memory_file_system.h"

namespace winnow {

// A world on one thread. Tasks run only when asked, in an order drawn from the seed, and time
// passes only when none is due. It must outlive its stores.
class SimulatedRuntime final : public Clock {
 public:
  explicit SimulatedRuntime(std::uint64_t seed = 1, std::size_t memory_bytes = std::size_t{1} << 30)
      : random_(seed), memory_(memory_bytes) {}

  [[nodiscard]] Runtime get() {
    return {files_, *this, log_, foreground_, steady_, background_, memory_, {}};
  }
  [[nodiscard]] MemoryFileSystem& files() { return files_; }
  [[nodiscard]] const MemoryBudget& memory() const { return memory_; }

  [[nodiscard]] Duration Elapsed() const override { return now_; }
  [[nodiscard]] Duration UnixTime() const override { return std::chrono::hours(500'000) + now_; }

  // Runs one task that is due, and says whether there was one.
  bool RunOne();
  // Throws if `done` does not become true within a simulated hour.
  void RunUntil(const std::function<bool()>& done);
  void RunFor(Duration time);
  void Advance(Duration time) { now_ += time; }

  // Calls start(done), and runs tasks until `done` has been called.
  Result<void> Await(const std::function<void(Done)>& start);

  // The tasks of a lane that is held wait, as if each took very long.
  class Lane final : public Executor {
   public:
    explicit Lane(const Clock& clock) : clock_(clock) {}
    void PostAfter(Duration delay, Task task) override {
      tasks.emplace(clock_.Elapsed() + delay, std::move(task));
    }

    std::multimap<Duration, Task> tasks;
    bool held = false;

   private:
    const Clock& clock_;
  };
  Lane& log() { return log_; }
  Lane& foreground() { return foreground_; }
  Lane& steady() { return steady_; }
  Lane& background() { return background_; }

 private:
  void AdvanceToNextTask(Duration latest);

  Random random_;
  Duration now_ = std::chrono::seconds(1);
  MemoryFileSystem files_;
  MemoryBudget memory_;
  Lane log_{*this};
  Lane foreground_{*this};
  Lane steady_{*this};
  Lane background_{*this};
};

}  // namespace winnow
