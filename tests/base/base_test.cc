#include <gmock/gmock.h>

#include <numeric>

#include "base/bitset.h"
#include "base/buffer.h"
#include "base/random.h"
#include "base/sift.h"
#include "base/text.h"
#include "base/top_k.h"

namespace winnow {
namespace {

using testing::ElementsAre;

TEST(Bits, AreAppendedInOrderAtEveryDensity) {
  Random random(1);
  for (const std::size_t one_in : {1, 2, 7, 100, 100'000}) {
    std::vector<std::uint64_t> words(9);
    std::vector<std::uint32_t> expected = {5};
    for (std::uint32_t bit = 0; bit < 64 * words.size(); ++bit) {
      if (random.Below(one_in) != 0) continue;
      SetBit(words, bit);
      expected.push_back(1000 + bit);
    }
    std::vector<std::uint32_t> numbers = {5};
    AppendBits(words, 1000, numbers);
    EXPECT_EQ(numbers, expected);
  }
}

TEST(Bytes, ReaderGivesBackWhatWasWrittenAndNoticesAnyCut) {
  ByteWriter writer;
  writer.Put<std::uint16_t>(513);
  writer.PutArray(std::string("wheat"));
  ByteReader whole(writer.bytes());
  EXPECT_EQ(whole.Get<std::uint16_t>(), 513);
  EXPECT_EQ(whole.GetString(), "wheat");
  EXPECT_TRUE(whole.finished());
  for (std::size_t size = 0; size < writer.bytes().size(); ++size) {
    ByteReader cut(writer.bytes().first(size));
    cut.Get<std::uint16_t>();
    EXPECT_EQ(cut.GetString(), "");
    EXPECT_FALSE(cut.ok());
  }
}

TEST(Bytes, AHugeCountAllocatesNothing) {
  ByteWriter writer;
  writer.Put(std::uint64_t{1} << 62);
  ByteReader reader(writer.bytes());
  EXPECT_TRUE(reader.GetArray<float>().empty());
  EXPECT_FALSE(reader.ok());
}

// Files depend on both. These are the published values of XXH3 and SplitMix64.
TEST(StoredConstants, NeverChange) {
  EXPECT_EQ(Hash({}), 0x2d06800538d394c2);
  EXPECT_EQ(Random(0).Next(), 0xe220a8397b1dcdaf);
}

TEST(Random, AnEvenSampleTakesOneFromEachStretch) {
  const std::vector<std::uint32_t> sample = Random(1).SampleEvenly(1000, 10);
  ASSERT_EQ(sample.size(), 10);
  for (std::size_t i = 0; i < sample.size(); ++i) EXPECT_EQ(sample[i] / 100, i);
  EXPECT_THAT(Random(1).SampleEvenly(3, 10), ElementsAre(0, 1, 2));
}

TEST(Buffer, IsZeroAndAlignedAtAnySize) {
  for (const std::size_t size : {1, 1000, 300'000, 1'000'001}) {
    const Buffer<int> buffer(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % kCacheLineBytes, 0);
    EXPECT_EQ(std::count(buffer.begin(), buffer.end(), 0), size);
  }
}

TEST(TopK, KeepsTheSmallest) {
  TopK<int> best(3);
  for (const int value : {5, 1, 9, 3, 7, 2}) best.Offer(value);
  EXPECT_FALSE(best.Offer(3));
  EXPECT_THAT(best.Sort(), ElementsAre(1, 2, 3));
}

TEST(Sift, VisitsThoseThatPassInOrder) {
  for (std::size_t count = 0; count < 200; ++count) {
    const auto passes = [&](std::size_t i) { return Random(i + count).Below(3) == 0; };
    std::vector<std::size_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::erase_if(expected, std::not_fn(passes));
    std::vector<std::size_t> visited;
    ForEachWhere(count, passes, [&](std::size_t i) { visited.push_back(i); });
    EXPECT_EQ(visited, expected);
  }
}

TEST(Text, ReadsWell) {
  EXPECT_EQ(Printable("a\nb\x1b[0m\xc3\xa9"), "a\\x0ab\\x1b[0m\xc3\xa9");
  EXPECT_EQ(WithCommas(999), "999");
  EXPECT_EQ(WithCommas(1234567), "1,234,567");
  EXPECT_EQ(Counted(1, "query", "queries"), "1 query");
  EXPECT_EQ(Counted(2000, "row"), "2,000 rows");
  EXPECT_EQ(ByteSize(999), "999 B");
  EXPECT_EQ(ByteSize(999'999), "1.0 MB");
}

}  // namespace
}  // namespace winnow
