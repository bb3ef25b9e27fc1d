#include "base/cpu_time.h"

#include <pthread.h>

#include <algorithm>
#include <ctime>

#include "base/random.h"

namespace winnow {
namespace {

Duration ReadClock(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return {};  // Its thread has ended.
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

}  // namespace

Duration ThreadCpu() { return ReadClock(CLOCK_THREAD_CPUTIME_ID); }
Duration ProcessCpu() { return ReadClock(CLOCK_PROCESS_CPUTIME_ID); }

Duration ThreadCpu(std::thread& thread) {
  clockid_t clock{};
  return ::pthread_getcpuclockid(thread.native_handle(), &clock) == 0 ? ReadClock(clock)
                                                                      : Duration();
}

CpuMeter::CpuMeter(std::uint32_t weight) : weight_(weight) {
  if (weight == 0) return;
  const Duration first = ThreadCpu();
  const Duration second = ThreadCpu();
  last_ = ThreadCpu();
  overhead_ = std::min(second - first, last_ - second);
}

CpuMeter CpuMeter::Sampling(std::uint64_t count) {
  constexpr std::uint32_t kOneIn = 128;
  return CpuMeter(count < kOneIn ? 1 : Random(count).Below(kOneIn) == 0 ? kOneIn : 0);
}

Duration CpuMeter::Lap() {
  if (weight_ == 0) return {};
  const Duration now = ThreadCpu();
  return weight_ * std::max(now - std::exchange(last_, now) - overhead_, Duration());
}

void CpuAccount::Add(std::uint32_t part, Duration cpu) {
  const std::scoped_lock lock(mutex_);
  parts_[part] += cpu;
}

Duration CpuAccount::total() const {
  const std::scoped_lock lock(mutex_);
  Duration sum{};
  for (const auto& [part, cpu] : parts_) sum += cpu;
  return sum;
}

Duration CpuAccount::of(std::uint32_t part) const {
  const std::scoped_lock lock(mutex_);
  const auto found = parts_.find(part);
  return found == parts_.end() ? Duration() : found->second;
}

}  // namespace winnow
