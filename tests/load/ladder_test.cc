#include "load/ladder.h"

#include <gtest/gtest.h>

#include "load/server_watch.h"
#include "support/check.h"

namespace winnow::load {
namespace {

// Takes up to 3,000 writes a second, and slows past `knee`.
Rung Served(double rate, double knee) {
  return {rate, std::min(rate, 3000.0), 0.1, rate > knee ? 5.1 : 1};
}

Ladder LadderOf(double brief_knee, double long_knee) {
  return {1000, 1e7, [=](double rate) { return Served(rate, brief_knee); },
          [=](double rate, double) { return Served(rate, long_knee); }, [](const Rung&, bool) {}};
}

TEST(Ladder, ClimbsUntilTheServerFallsBehindAndConfirmsFromTheTop) {
  const Climb climb = Must(LadderOf(2100, 1500).Run());
  EXPECT_EQ(climb.rungs.back().rate, 3379);
  EXPECT_EQ(climb.peak, 3000);
  EXPECT_FALSE(climb.generator_was_limit);
  ASSERT_EQ(climb.long_runs.size(), 3);
  EXPECT_EQ(climb.long_runs[0].rate, 2005);
  EXPECT_EQ(climb.sustainable.value_or(Rung()).rate, 1416);
  EXPECT_FALSE(Must(LadderOf(2100, 0).Run()).sustainable);
}

TEST(Ladder, OneBadRunOfThreeChangesNothing) {
  Ladder ladder = LadderOf(2100, 2100);
  ladder.run_briefly = [runs = 0](double rate) mutable {
    return Served(rate, ++runs % 3 == 0 ? 0 : 2100);
  };
  EXPECT_EQ(Must(ladder.Run()).sustainable.value_or(Rung()).rate, 2005);
}

TEST(Ladder, SaysWhenTheGeneratorWasTheLimit) {
  Ladder ladder = LadderOf(2100, 2100);
  ladder.run_briefly = [](double rate) { return Rung{rate, 10, 1, 1, 0.99}; };
  EXPECT_TRUE(Must(ladder.Run()).generator_was_limit);
}

TEST(Backlog, GrowsIfItsTroughsDo) {
  const auto grows = [](std::initializer_list<double> backlogs) {
    std::vector<ServerState> states;
    for (const double backlog : backlogs) states.emplace_back().backlog = backlog;
    return BacklogGrows(states, 100, 10'000);
  };
  EXPECT_FALSE(grows({0, 900, 0, 900, 0, 4000}));
  EXPECT_TRUE(grows({0, 200, 400, 600, 800, 1000}));
  EXPECT_TRUE(grows({9000, 9000, 9000}));
}

}  // namespace
}  // namespace winnow::load
