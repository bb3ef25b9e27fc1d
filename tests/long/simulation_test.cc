#include "support/simulation.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace winnow {
namespace {

// --gtest_random_seed=N runs other seeds.
TEST(LongSimulation, AHundredThousandFaultsLoseAndTearNothing) {
  const std::uint64_t first =
      1000 + 1'000'000 * static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
  SimulationCounts counts;
  std::uint64_t seed = first;
  while (counts.faults() < 100'000) Simulate(seed++, counts);
  fmt::print(
      "{} runs: {} power cuts, {} kills, {} failed calls, {} full disks; {} commits, {} of keys, "
      "{} flushes, {} merges, {} comparisons\n",
      seed - first, counts.power_cuts, counts.kills, counts.failed_calls, counts.full_disks,
      counts.commits, counts.key_commits, counts.flushes, counts.merges, counts.comparisons);
  EXPECT_GT(counts.commits, counts.faults());
}

}  // namespace
}  // namespace winnow
