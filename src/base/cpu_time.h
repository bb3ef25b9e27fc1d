// How much CPU some work took. For figures that are shown to people: no decision may depend on it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "base/clock.h"

namespace winnow {

Duration ThreadCpu();
Duration ThreadCpu(std::thread& thread);
Duration ProcessCpu();

// Divides this thread's CPU among steps. Reading it is a system call, so work that is short and
// frequent is measured only now and then, and weighs more.
class CpuMeter {
 public:
  // With a weight of 0 it reads nothing.
  explicit CpuMeter(std::uint32_t weight = 1);
  // For the `count`-th of many like pieces of work.
  static CpuMeter Sampling(std::uint64_t count);

  [[nodiscard]] bool is_on() const { return weight_ != 0; }
  // Since the last call, without the cost of reading it.
  Duration Lap();

 private:
  std::uint32_t weight_;
  Duration last_{};
  Duration overhead_{};
};

// CPU by what it was spent on, where part 0 is none in particular. Any thread may use it.
class CpuAccount {
 public:
  void Add(std::uint32_t part, Duration cpu);
  void Charge(std::uint32_t part, CpuMeter& meter) {
    if (meter.is_on()) Add(part, meter.Lap());
  }

  [[nodiscard]] Duration total() const;
  [[nodiscard]] Duration of(std::uint32_t part) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::uint32_t, Duration> parts_;
};

}  // namespace winnow
