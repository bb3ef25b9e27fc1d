#include "watch/memory_watch.h"

#include <algorithm>

namespace winnow {

MemoryWatch::MemoryWatch(MemoryBudget budget, const Clock& clock, Executor& timers, Process process)
    : budget_(std::move(budget)), clock_(clock), timers_(timers), process_(std::move(process)) {
  Look();
}

std::size_t MemoryWatch::Uncounted(std::size_t resident) const {
  return resident - std::min(resident, budget_.used() + budget_.cached());
}

void MemoryWatch::Look() {
  constexpr Duration kPeriod = std::chrono::milliseconds(200);
  constexpr int kRestsPerRelease = 20;  // A release holds up the threads that allocate.
  const std::size_t limit = budget_.limit();
  const std::size_t resident = process_.measure();
  std::size_t uncounted = Uncounted(resident);
  const Duration start = clock_.Elapsed();
  if (resident > limit / 2 && uncounted > least_since_release_ + limit / 16 &&
      start >= release_at_) {
    process_.release();
    release_at_ = start + kRestsPerRelease * (clock_.Elapsed() - start);
    least_since_release_ = uncounted = Uncounted(process_.measure());
  }
  least_since_release_ = std::min(least_since_release_, uncounted);

  // The median, since memory is never taken and reserved at quite the same moment.
  samples_[looks_++ % samples_.size()] = uncounted;
  auto sorted = samples_;
  std::ranges::sort(sorted);
  budget_.SetOther(sorted[sorted.size() / 2]);
  timers_.PostAfter(resident > limit / 2 ? kPeriod / 4 : kPeriod, tasks_.Guard([this] { Look(); }));
}

}  // namespace winnow
