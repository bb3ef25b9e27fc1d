#include "query/binned_sum.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "base/random.h"

namespace winnow {
namespace {

// Shared out among so many sums, which are then merged.
double TotalOf(std::span<const double> terms, std::size_t shares = 1) {
  std::vector<BinnedSum> sums(shares);
  for (std::size_t i = 0; i < terms.size(); ++i) sums[i % shares].Add(terms[i], 1);
  BinnedSum all;
  for (const BinnedSum& sum : sums) {
    std::string saved;
    sum.Save(saved);
    ByteReader in(AsBytes(saved));
    all.Merge(in);
    EXPECT_TRUE(in.finished());
  }
  return all.Total();
}

TEST(BinnedSum, RoundsOnceToTheNearest) {
  using Terms = std::vector<double>;
  constexpr double kMost = std::numeric_limits<double>::max();
  constexpr double kLeast = std::numeric_limits<double>::denorm_min();
  EXPECT_EQ(TotalOf({}), 0);
  EXPECT_EQ(TotalOf(Terms(10, 0.1)), 1);
  EXPECT_EQ(TotalOf(Terms{1e50, 1, -1e50, -3}), -2);
  EXPECT_EQ(TotalOf(Terms{0x1p53, 1}), 0x1p53);
  EXPECT_EQ(TotalOf(Terms{-0x1p53, -1, -0x1p-150}), -0x1p53 - 2);
  EXPECT_EQ(TotalOf(Terms{0x1p127, 0x1p-149, -0x1p127}), 0x1p-149);
  EXPECT_EQ(TotalOf(Terms{kLeast, kLeast}), 2 * kLeast);
  EXPECT_EQ(TotalOf(Terms{kMost, kMost, -kMost}), kMost);
  EXPECT_TRUE(std::isinf(TotalOf(Terms{kMost, kMost})));
}

TEST(BinnedSum, AgreesWithIntegersAtEveryScale) {
  Random random(1);
  for (int scale = -1074; scale < 900; scale += 7) {
    __extension__ __int128 exact = 0;
    BinnedSum sum;
    for (int i = 0; i < 50; ++i) {
      const std::int64_t term = static_cast<std::int64_t>(random.Next()) >> 11;
      const auto times = static_cast<std::uint32_t>(random.Next());
      exact += static_cast<decltype(exact)>(term) * times;
      sum.Add(std::ldexp(static_cast<double>(term), scale), times);
    }
    ASSERT_EQ(sum.Total(), std::ldexp(static_cast<double>(exact), scale)) << scale;
  }
}

TEST(BinnedSum, HasTheSameBitsInAnyOrderEvenWhereItDropsSome) {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> terms;
    for (int i = 0; i < 30; ++i) {
      terms.push_back(std::ldexp(random.Uniform() - 0.5, static_cast<int>(random.Below(500))));
      if (std::fabs(terms.back()) > 0x1p220) terms.push_back(-terms.back());
    }
    const double first = TotalOf(terms);
    random.Shuffle(std::span(terms));
    ASSERT_EQ(TotalOf(terms, 1 + random.Below(9)), first);
  }
}

}  // namespace
}  // namespace winnow
