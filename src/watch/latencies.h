#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "base/clock.h"

namespace winnow {

// How long statements have taken. Any thread may use it.
class Latencies {
 public:
  // The most that each bucket but the last takes.
  static constexpr std::array<std::int64_t, 20> kBoundsMicroseconds = {
      25,        50,        100,       250,        500,        1'000,      2'500,
      5'000,     10'000,    25'000,    50'000,     100'000,    250'000,    500'000,
      1'000'000, 2'500'000, 5'000'000, 10'000'000, 30'000'000, 120'000'000};

  struct Totals {
    std::array<std::uint64_t, kBoundsMicroseconds.size() + 1> buckets{};
    Duration time{};
    std::uint64_t failures = 0;
  };

  // For that many, each of which took `time`.
  void Add(Duration time, std::uint64_t count, std::uint64_t failures) {
    const auto microseconds = std::chrono::ceil<std::chrono::microseconds>(time).count();
    const auto* const bound = std::ranges::lower_bound(kBoundsMicroseconds, microseconds);
    buckets_[bound - kBoundsMicroseconds.begin()].fetch_add(count, std::memory_order_relaxed);
    nanoseconds_.fetch_add(time.count() * count, std::memory_order_relaxed);
    if (failures != 0) failures_ += failures;
  }

  [[nodiscard]] Totals totals() const {
    Totals totals{{}, Duration(nanoseconds_), failures_};
    std::copy(buckets_.begin(), buckets_.end(), totals.buckets.begin());
    return totals;
  }

 private:
  std::array<std::atomic<std::uint64_t>, kBoundsMicroseconds.size() + 1> buckets_{};
  std::atomic<std::uint64_t> nanoseconds_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace winnow
