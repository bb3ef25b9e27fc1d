#include "watch/memory_watch.h"

#include <gtest/gtest.h>

#include "support/check.h"
#include "support/simulated_runtime.h"

namespace winnow {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

class WatchedProcess : public testing::Test {
 protected:
  void Wait() { runtime_.RunFor(std::chrono::seconds(2)); }

  SimulatedRuntime runtime_{1, 64 * kMiB};
  const MemoryBudget& budget_ = runtime_.memory();
  std::size_t uncounted_ = 0;
  std::size_t freed_ = 0;  // And kept by the allocator.
  int releases_ = 0;
  CacheShare cache_{budget_, [this] { cache_.Set(cache_.limit()); }};
  MemoryWatch watch_{budget_,
                     runtime_,
                     runtime_.foreground(),
                     {[this] { return budget_.used() + budget_.cached() + uncounted_ + freed_; },
                      [this] {
                        freed_ = 0;
                        ++releases_;
                      }}};
};

TEST_F(WatchedProcess, HasItsCacheGiveWayToWhatNobodyReserved) {
  cache_.Set(cache_.limit());
  uncounted_ = 10 * kMiB;
  Wait();
  EXPECT_EQ(budget_.other(), 10 * kMiB);
  EXPECT_EQ(budget_.cached(), 54 * kMiB);
  EXPECT_EQ(releases_, 1);  // It did not help, so it was not tried again.
  uncounted_ = 0;
  Wait();
  EXPECT_EQ(cache_.limit(), 64 * kMiB);
}

TEST_F(WatchedProcess, GivesFreedMemoryBackOnlyOnceThatMatters) {
  freed_ = 30 * kMiB;
  Wait();
  EXPECT_EQ(releases_, 0);
  freed_ = 40 * kMiB;
  Wait();
  EXPECT_EQ(freed_, 0);
  EXPECT_EQ(budget_.other(), 0);
}

TEST_F(WatchedProcess, LeavesQueriesThreeQuartersWhateverElseItHolds) {
  uncounted_ = 100 * kMiB;
  Wait();
  Reservation sort(budget_, MemoryUse::kQueries);
  EXPECT_TRUE(Fails(sort.Resize(49 * kMiB, "the sort"), ErrorCode::kNoRoom, "memory budget"));
  Must(sort.Resize(48 * kMiB, "the sort"));
}

}  // namespace
}  // namespace winnow
