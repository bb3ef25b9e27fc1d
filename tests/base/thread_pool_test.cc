#include "base/thread_pool.h"

#include <algorithm>

#include "support/check.h"

namespace winnow {
namespace {

TEST(ThreadedPool, CoversEveryIndexOnce) {
  for (const std::size_t threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (std::size_t count = 0; count < 300; ++count) {
      std::vector<int> seen(count);
      pool.ForEach(count, 7, [&](ThreadPool::Chunk chunk) {
        EXPECT_LT(chunk.thread, threads);
        EXPECT_EQ(chunk.begin % 7, 0);
        for (std::size_t i = chunk.begin; i < chunk.end; ++i) ++seen[i];
      });
      EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), count);
    }
  }
}

TEST(ThreadedPool, ReportsTheFirstFailureInOrder) {
  ThreadPool pool(4);
  const auto fail_from_37 = [](ThreadPool::Chunk chunk) -> Result<void> {
    if (chunk.begin < 37) return {};
    return Fail(ErrorCode::kSystem, "<{}>", chunk.begin);
  };
  for (int run = 0; run < 100; ++run) {
    EXPECT_TRUE(Fails(pool.TryEach(100, 1, fail_from_37), ErrorCode::kSystem, "<37>"));
  }
}

TEST(ThreadedPool, PassesOnAnExceptionAndStillWorks) {
  ThreadPool pool(3);
  EXPECT_THROW(pool.ForEach(50, 1, [](auto) { throw std::bad_alloc(); }), std::bad_alloc);
  std::atomic<int> calls = 0;
  pool.ForEach(50, 1, [&](auto) { ++calls; });
  EXPECT_EQ(calls, 50);
}

TEST(ThreadCount, HasALimit) {
  EXPECT_GE(Must(ResolveThreads(0)), 1);
  EXPECT_TRUE(Fails(ResolveThreads(1025), ErrorCode::kInvalidInput, "the limit is 1024"));
}

}  // namespace
}  // namespace winnow
