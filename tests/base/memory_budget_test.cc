#include "base/memory_budget.h"

#include <gtest/gtest.h>

#include "support/check.h"

namespace winnow {
namespace {

TEST(APortionOfTheBudget, IsSharedByItsUsersAndCountsInTheWhole) {
  const MemoryBudget whole(100 << 20);
  const MemoryBudget portion = whole.Portion(10 << 20, "max_query_memory");
  Reservation sort(portion, MemoryUse::kQueries);
  Reservation groups(portion, MemoryUse::kQueries);
  Must(sort.Resize(6 << 20, "the sort"));
  EXPECT_TRUE(Fails(groups.Resize(5 << 20, "the groups"), ErrorCode::kNoRoom, "max_query_memory"));
  EXPECT_EQ(whole.used(), 6 << 20);
  Must(Reservation(whole, MemoryUse::kQueries).Resize(90 << 20, "another statement"));
  sort.Set(0);
  Must(groups.Resize(10 << 20, "the groups"));
  EXPECT_EQ(portion.used_of_portion(), 10 << 20);
}

}  // namespace
}  // namespace winnow
