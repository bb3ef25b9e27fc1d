#include "support/simulation.h"

#include <gtest/gtest.h>

namespace winnow {
namespace {

TEST(Simulation, KeepsEveryPromiseThroughFaults) {
  SimulationCounts counts;
  for (std::uint64_t seed = 0; seed < 40; ++seed) Simulate(seed, counts);
  // It would prove nothing if it did nothing.
  for (const std::uint64_t count :
       {counts.power_cuts, counts.kills, counts.failed_calls, counts.full_disks, counts.flushes,
        counts.merges, counts.spills}) {
    EXPECT_GE(count, 15);
  }
  EXPECT_GE(counts.commits, 1000);
  EXPECT_GE(counts.key_commits, 500);
}

TEST(Simulation, ReplaysFromItsSeed) {
  SimulationCounts first;
  SimulationCounts again;
  SimulationCounts other;
  Simulate(6, first);
  Simulate(6, again);
  Simulate(8, other);
  EXPECT_EQ(first.digest, again.digest);
  EXPECT_NE(first.digest, other.digest);
}

}  // namespace
}  // namespace winnow
