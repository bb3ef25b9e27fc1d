#pragma once

#include <chrono>
#include <cstdint>

namespace winnow {

using Duration = std::chrono::nanoseconds;

// Passed in, so that a simulation decides what time it is. Any thread may use it.
class Clock {
 public:
  virtual ~Clock() = default;
  // Since some fixed moment. It never goes back.
  [[nodiscard]] virtual Duration Elapsed() const = 0;
  // Since 1970, in UTC. It may jump either way.
  [[nodiscard]] virtual Duration UnixTime() const = 0;

  [[nodiscard]] std::int64_t UnixMilliseconds() const {
    return std::chrono::floor<std::chrono::milliseconds>(UnixTime()).count();
  }
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] Duration Elapsed() const override {
    return std::chrono::steady_clock::now().time_since_epoch();
  }
  [[nodiscard]] Duration UnixTime() const override {
    return std::chrono::system_clock::now().time_since_epoch();
  }
};

}  // namespace winnow
