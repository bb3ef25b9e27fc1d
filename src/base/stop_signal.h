#pragma once

#include <atomic>

#include "base/clock.h"
#include "base/result.h"

namespace winnow {

// Asks long work to end early. The work calls Check() every millisecond or so.
class StopSignal {
 public:
  // Any thread may call these two.
  void Stop() { stopped_ = true; }
  [[nodiscard]] bool stopped() const { return stopped_; }

  // For the next piece of work, before it starts.
  void Reset() {
    stopped_ = false;
    clock_ = nullptr;
  }
  // For the next part of one.
  void LiftTimeLimit() { clock_ = nullptr; }
  // `clock` must outlive the work.
  void LimitTime(const Clock& clock, Duration limit) {
    clock_ = &clock;
    limit_ = limit;
    deadline_ = clock.Elapsed() + limit;
  }

  Result<void> Check() const {
    if (stopped_) return Fail(ErrorCode::kCancelled, "the statement was cancelled");
    if (clock_ == nullptr || clock_->Elapsed() < deadline_) return {};
    return Fail(ErrorCode::kCancelled, "the statement passed its time limit of {} ms",
                std::chrono::duration_cast<std::chrono::milliseconds>(limit_).count());
  }

 private:
  std::atomic<bool> stopped_ = false;
  const Clock* clock_ = nullptr;
  Duration limit_{};
  Duration deadline_{};
};

}  // namespace winnow
