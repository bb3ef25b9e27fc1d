#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>

#include "base/clock.h"

namespace winnow::keyspace {

// What recent writes have cost, and from that how many more there is room for. Any thread may use
// it.
class WriteLoad {
 public:
  // Each is a total so far.
  struct Sample {
    Duration time;
    std::uint64_t writes;
    Duration cpu;         // Of the whole process.
    Duration search_cpu;  // The part of that which searches took.
    Duration serial;      // Within the one step that takes turns.
  };
  struct Estimate {
    double rate;  // Writes a second.
    double cpu_microseconds_per_write;
    double capacity;  // The rate at which the cores, or the serial step, would be full.
    double headroom;  // From 0 to 1.
  };

  explicit WriteLoad(std::size_t cores) : cores_(cores) {}

  // About once a second.
  void Note(const Sample& sample);
  // Over the last ten seconds, and unset if they had no writes. `backlog` is the largest of any
  // table, as in TableStatus.
  [[nodiscard]] std::optional<Estimate> EstimateAt(const Sample& now, double backlog) const;
  [[nodiscard]] double HeadroomAt(const Sample& now, double backlog) const;

 private:
  // Needs mutex_ and a sample.
  [[nodiscard]] Estimate Measure(const Sample& now, double backlog) const;

  const std::size_t cores_;
  mutable std::mutex mutex_;
  std::deque<Sample> samples_;
};

}  // namespace winnow::keyspace
