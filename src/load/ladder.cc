#include "load/ladder.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace winnow::load {
namespace {

constexpr double kSaturatedShare = 0.9;  // Of the rate that was offered.
constexpr double kGeneratorShareMax = 0.9;

}  // namespace

Result<Climb> Ladder::Run() const {
  Climb climb;
  const auto holds = [&](const Rung& rung) {
    return !rung.backlog_grows && rung.p99_ms <= kSlowdownMax * climb.rungs[0].p99_ms;
  };
  for (int step = 0; start_rate * std::pow(kStepFactor, step) <= std::max(rate_max, start_rate);
       ++step) {
    std::array<Rung, 3> runs;
    for (Rung& run : runs) {
      WINNOW_ASSIGN(run, run_briefly(std::round(start_rate * std::pow(kStepFactor, step))));
    }
    std::ranges::sort(runs, {}, &Rung::p99_ms);
    const Rung& median = climb.rungs.emplace_back(runs[1]);
    report(median, holds(median));
    climb.peak = std::max(climb.peak, median.completed_rate);
    if (median.completed_rate >= kSaturatedShare * median.rate) continue;
    climb.generator_was_limit = median.generator_share > kGeneratorShareMax;
    break;
  }
  for (auto rung = climb.rungs.rbegin(); rung != climb.rungs.rend() && !climb.sustainable; ++rung) {
    if (!holds(*rung)) continue;
    WINNOW_ASSIGN(const Rung confirmed, run_long(rung->rate, kSlowdownMax * climb.rungs[0].p99_ms));
    report(climb.long_runs.emplace_back(confirmed), holds(confirmed));
    if (holds(confirmed)) climb.sustainable = confirmed;
  }
  return climb;
}

}  // namespace winnow::load
