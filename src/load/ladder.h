// Finds the highest rate that a server can keep up.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/result.h"

namespace winnow::load {

inline constexpr double kStepFactor = 1.19;
inline constexpr double kSlowdownMax = 5;  // Of p99, to that at the lowest rate.

struct Rung {
  double rate = 0;
  double completed_rate = 0;
  double p50_ms = 0;
  double p99_ms = 0;
  double generator_share = 0;  // Of a core.
  bool backlog_grows = false;  // In the server, or in front of it.
  // Of a long run alone.
  double seconds = 0;
  std::optional<double> merges = {};
  std::optional<double> server_cpu_us = {};  // For each write, until the server has settled.
};

struct Climb {
  std::vector<Rung> rungs;      // Each the median of three runs, by p99.
  std::vector<Rung> long_runs;  // From the highest rate down. Only the last may have held.
  std::optional<Rung> sustainable;
  double peak = 0;
  bool generator_was_limit = false;
};

struct Ladder {
  Result<Climb> Run() const;

  double start_rate;
  double rate_max;
  std::function<Result<Rung>(double rate)> run_briefly;
  std::function<Result<Rung>(double rate, double p99_ms_max)> run_long;
  std::function<void(const Rung& rung, bool holds)> report;
};

}  // namespace winnow::load
