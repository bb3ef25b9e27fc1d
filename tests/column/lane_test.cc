#include "column/lane.h"

#include <set>

#include "base/interner.h"
#include "base/random.h"
#include "column/lane_kernels.h"
#include "support/check.h"

namespace winnow {
namespace {

// Numbers, and their cells with just the slack that a file promises.
struct PackedLane {
  PackedLane(std::vector<std::int64_t> from, ConstWords nulls = {}, std::uint32_t record_bits = 0)
      : numbers(std::move(from)), lane(Lane::For(numbers, nulls, record_bits != 0)) {
    if (record_bits != 0 && lane.width != 0) lane.stride = record_bits;
    bytes.resize(lane.BytesOf(numbers.size()) + kLaneSlackBytes);
    lane.Pack(numbers, nulls, bytes.data());
    std::fill(bytes.end() - kLaneSlackBytes, bytes.end(), std::byte{0xff});
  }
  [[nodiscard]] LaneView view() const { return {lane, bytes.data()}; }

  std::vector<std::int64_t> numbers;
  Lane lane;
  std::vector<std::byte> bytes;
};

std::vector<std::int64_t> Noise(Random& random, std::size_t count, int bits, std::int64_t step) {
  const std::uint64_t mask = bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
  std::vector<std::int64_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t cell = i % 61 == 1 ? mask : i % 61 == 2 ? 0 : random.Next() & mask;
    numbers[i] = static_cast<std::int64_t>(cell - 1000 + step * i);
  }
  return numbers;
}

TEST(Lane, TakesTheEncodingThatSuits) {
  Random random(1);
  const auto lane = [&](int bits, std::int64_t step) {
    return Lane::For(Noise(random, kBlockRows, bits, step), {}, false);
  };
  EXPECT_EQ(lane(0, 0).width, 0);
  EXPECT_EQ(lane(0, 0).slope, 0);
  EXPECT_EQ(lane(19, 0).width, 19);
  EXPECT_EQ(lane(19, 0).slope, 0);
  EXPECT_EQ(lane(0, 1'000'003).width, 0);
  EXPECT_LE(lane(4, -977).width, 5);
  EXPECT_EQ(Lane::For(Noise(random, kBlockRows, 19, 0), {}, true).width, 32);
}

TEST(Lane, GivesBackEveryNumberThatIsNotNull) {
  Random random(2);
  for (int bits = 0; bits <= 64; ++bits) {
    for (const std::int64_t step : {0, 3, -70'001}) {
      for (const std::size_t count : {1, 2, 63, 200}) {
        const std::vector<std::uint64_t> nulls = {random.Next() & random.Next(), 1};
        for (const std::uint32_t record_bits : {0, 104}) {
          const PackedLane packed(Noise(random, count, bits, step), nulls, record_bits);
          EXPECT_TRUE(packed.lane.Fits(count, packed.bytes.size()));
          EXPECT_EQ(packed.lane.Fits(count, packed.bytes.size() - 1), packed.lane.width == 0);
          for (std::size_t i = 0; i < count; ++i) {
            ASSERT_TRUE(TestBit(nulls, i) || packed.view()[i] == packed.numbers[i]) << bits;
          }
        }
      }
    }
  }
}

// With ends among the numbers, or beyond them all.
Ranges RangesAmong(Random& random, std::span<const std::int64_t> numbers, std::size_t count) {
  std::set<std::int64_t> ends;
  for (std::size_t i = 0; i < 2 * count; ++i) ends.insert(numbers[random.Below(numbers.size())]);
  Ranges ranges;
  for (auto end = ends.begin(); end != ends.end();) {
    const std::int64_t least = *end++;
    ranges.push_back({least, end == ends.end() || random.Below(3) == 0 ? least : *end++});
  }
  if (random.Below(4) == 0) ranges.front().least = std::numeric_limits<std::int64_t>::min();
  if (random.Below(4) == 0) ranges.back().most = std::numeric_limits<std::int64_t>::max();
  return ranges;
}

void ExpectKeepsLikeALoop(Random& random, const PackedLane& packed, std::size_t range_count) {
  const std::vector<std::int64_t>& numbers = packed.numbers;
  const Ranges ranges = RangesAmong(random, numbers, range_count);
  std::vector<std::uint64_t> before(DivideUp(numbers.size(), 64));
  SetFirstBits(before, numbers.size());
  for (std::uint64_t& word : before)
    word &= random.Below(8) == 0 ? 0 : random.Next() | random.Next();
  std::vector<std::uint64_t> mask = before;
  const auto [least, most] = std::ranges::minmax(numbers);
  KeepInRanges(packed.view(), {least, most}, numbers.size(), ranges, mask);
  for (std::size_t i = 0; i < 64 * mask.size(); ++i) {
    const auto holds = [&](Range range) {
      return range.least <= numbers[i] && numbers[i] <= range.most;
    };
    ASSERT_EQ(TestBit(mask, i), TestBit(before, i) && std::ranges::any_of(ranges, holds))
        << "row " << i << " of width " << packed.lane.width << " in " << ranges.size();
  }
}

TEST(LaneKernels, KeepWhatAPlainLoopKeeps) {
  Random random(3);
  for (int bits = 1; bits <= 64; ++bits) {
    for (const std::size_t ranges : {1, 1, 3, 30, 150}) {
      ExpectKeepsLikeALoop(random, PackedLane(Noise(random, 640, bits, 0)), ranges);
      ExpectKeepsLikeALoop(random, PackedLane(Noise(random, 333, bits, 0)), ranges);
      ExpectKeepsLikeALoop(random, PackedLane(Noise(random, 333, bits, 0), {}, 88), ranges);
      ExpectKeepsLikeALoop(random, PackedLane(Noise(random, 333, bits, bits % 2 ? 99 : -99)),
                           ranges);
    }
  }
}

TEST(LaneKernels, UnpackWhatAPlainLoopReads) {
  Random random(4);
  for (int bits = 0; bits <= 30; ++bits) {
    for (const std::int64_t step : {0, 5}) {
      for (const std::size_t count : {1, 100, 4096}) {
        std::vector<std::int64_t> numbers = Noise(random, count, bits, step);
        for (std::int64_t& number : numbers) number += 1007;
        std::vector<std::uint32_t> unpacked(RoundUp(count, 64));
        EXPECT_EQ(UnpackLane(PackedLane(numbers).view(), count, unpacked.data()),
                  std::ranges::max(numbers));
        EXPECT_TRUE(std::equal(numbers.begin(), numbers.end(), unpacked.begin())) << bits;
      }
    }
  }
}

TEST(Interner, TellsApartKeysThatDifferInAnyByteOrInLength) {
  std::vector<std::string> keys;
  for (std::size_t length = 0; length < 40; ++length) {
    keys.emplace_back(length, '\0');
    for (std::size_t i = 0; i < length; ++i) keys.emplace_back(length, '\0')[i] = 'x';
  }
  Interner hashed;
  Interner colliding;
  for (std::size_t i = 0; i < 2 * keys.size(); ++i) {
    const std::size_t number = i % keys.size();
    ASSERT_EQ(hashed.Intern(keys[number]), number);
    ASSERT_EQ(colliding.Intern(keys[number], 7), number);
    ASSERT_EQ(hashed[number], keys[number]);
  }
}

}  // namespace
}  // namespace winnow
