#include "io/lease.h"

#include <numeric>
#include <thread>

#include "base/random.h"
#include "io/checked_writer.h"
#include "support/check.h"
#include "support/memory_file_system.h"
#include "support/sections.h"
#include "support/temporary_folder.h"

namespace winnow {
namespace {

constexpr FileFormat kPagesFormat{{'p', 'a', 'g', 'e'}, 1};
constexpr std::size_t kPageWords = kPageBytes / sizeof(std::uint32_t);
using Numbers = std::vector<std::uint32_t>;

// Each word of it is its own number.
std::unique_ptr<const Section> NewSection(FileSystem& files, const std::string& path,
                                          std::size_t pages, std::shared_ptr<PageCache> cache,
                                          Tier tier = Tier::kData) {
  Numbers words(pages * kPageWords);
  std::iota(words.begin(), words.end(), 0);
  CheckedWriter writer = Must(CheckedWriter::Create(files, path, kPagesFormat));
  Must(writer.AddSection(AsBytes(words)));
  Must(writer.Finish());
  Must(writer.Sync());
  auto section = Must(
      Section::Open(Must(OpenShared(files, path, kPagesFormat, 1)), 0, tier, std::move(cache)));
  section->Uncache();
  return section;
}

Numbers Every(std::uint32_t step, std::size_t count, std::uint32_t first = 0) {
  Numbers numbers(count);
  for (std::uint32_t i = 0; i < count; ++i) numbers[i] = first + i * step;
  return numbers;
}

Result<void> FetchAndCheck(Lease& lease, const Numbers& pages) {
  WINNOW_TRY(lease.Fetch(pages, kPageBytes));
  for (const std::uint32_t page : pages) {
    const std::size_t last = (page + 1) * kPageWords - 1;
    EXPECT_EQ(LoadUnaligned<std::uint32_t>(lease.start() + last * sizeof(std::uint32_t)), last);
  }
  return {};
}

ReadCounts CostOf(const Section& section, const Numbers& pages, LookAhead look_ahead = {},
                  Access access = Access::kCached) {
  ReadStream reads({access, look_ahead});
  Lease lease(section, reads);
  Must(FetchAndCheck(lease, pages));
  return reads.counts;
}

ReadCounts Scan(const Section& section, Access access, bool is_certain, std::size_t pages) {
  ReadStream reads({access, {}});
  Trail trail{.is_certain = is_certain};
  for (std::uint32_t page = 0; page < pages; ++page) {
    Lease lease(section, reads);
    lease.Follow(trail, page * kPageBytes, {0, section.size()}, kPageBytes);
    Must(FetchAndCheck(lease, {page}));
  }
  return reads.counts;
}

class Leases : public testing::Test {
 protected:
  static constexpr std::size_t kCachePages = 512;

  std::unique_ptr<const Section> Add(std::size_t pages, Tier tier = Tier::kData) {
    return NewSection(files_, std::to_string(sections_++), pages, cache_, tier);
  }

  MemoryFileSystem files_;
  MemoryBudget budget_{kCachePages * kPageBytes};
  std::shared_ptr<PageCache> cache_ =
      NewCache(files_, budget_, {.patience = std::chrono::milliseconds(20)});
  int sections_ = 0;
};

TEST_F(Leases, VerifyEachPageThatARecordTouchesAndNoOther) {
  for (const Access access : kAccesses) {
    const auto section = Add(3);
    files_.Contents(section->file().path())[2 * kPageBytes + 4000] ^= std::byte{1};
    ReadStream reads({access, {}});
    for (std::uint32_t number = 0; number < 30; ++number) {
      const Result<void> fetched = Lease(*section, reads).Fetch({&number, 1}, 400);
      if (number >= 10 && number <= 20) {
        EXPECT_TRUE(Fails(fetched, ErrorCode::kDamaged, "page at byte 8192"));
      } else {
        EXPECT_TRUE(fetched);
      }
    }
  }
}

TEST_F(Leases, MergeAdjacentPagesAndReadNothingTwice) {
  for (const Access access : kAccesses) {
    const auto section = Add(200);
    const ReadCounts cold = CostOf(*section, {7, 90, 5, 6, 91, 6, 150}, {}, access);
    EXPECT_EQ(cold.reads, 3);
    EXPECT_EQ(cold.disk_bytes, 6 * kPageBytes);
    EXPECT_EQ(CostOf(*section, {5, 91, 150}, {}, access).reads, 0);
  }
}

TEST_F(Leases, KeepAsManyReadsInFlightAsTheyMay) {
  for (const auto& [concurrency, waits] : {std::pair(0U, 64), {1, 64}, {4, 16}, {32, 2}}) {
    const ReadCounts counts = CostOf(*Add(200), Every(2, 64), {concurrency});
    EXPECT_EQ(counts.reads, 64);
    EXPECT_EQ(counts.depth, std::max(concurrency, 1U));
    EXPECT_EQ(counts.waits, waits) << concurrency;
  }
}

TEST_F(Leases, RememberTheirDistanceFromHopToHop) {
  for (const bool is_remembered : {true, false}) {
    const auto section = Add(400);
    ReadStream reads({Access::kCached, {16, is_remembered}});
    for (std::uint32_t hop = 0; hop < 10; ++hop) {
      Lease lease(*section, reads);
      Must(FetchAndCheck(lease, Every(2, 14, 40 * hop)));
    }
    EXPECT_EQ(reads.counts.waits, is_remembered ? 10 : 40);
  }
}

TEST_F(Leases, LookLessFarAfterHitsAndFurtherAfterMisses) {
  const auto section = Add(100);
  ReadStream reads({Access::kCached, {}});
  Lease lease(*section, reads);
  for (int i = 0; i < 40; ++i) Must(FetchAndCheck(lease, {1, 3}));
  EXPECT_EQ(reads.distance(), 1);
  Must(FetchAndCheck(lease, Every(2, 6, 10)));
  EXPECT_GE(reads.distance(), 6);
}

TEST_F(Leases, ReadAheadOfAScanOnlyOnceItIsOne) {
  cache_ = NewCache(files_);
  for (const Access access : kAccesses) {
    EXPECT_EQ(Scan(*Add(2000), access, false, 1).disk_bytes, kPageBytes);
    EXPECT_LT(Scan(*Add(2000), access, false, 4).disk_bytes, 40 * kPageBytes);
    for (const bool is_certain : {false, true}) {
      const ReadCounts counts = Scan(*Add(2000), access, is_certain, 2000);
      EXPECT_EQ(counts.disk_bytes, 2000 * kPageBytes);
      EXPECT_LT(counts.reads, 80);
      EXPECT_LT(counts.waits, 12);
    }
  }
}

TEST_F(Leases, NoticeThatTheKernelHasDroppedMappedPages) {
  const auto section = Add(100);
  EXPECT_EQ(CostOf(*section, Every(2, 40), {}, Access::kMapped).reads, 40);
  files_.DropPages(section->file().path());
  EXPECT_EQ(CostOf(*section, Every(2, 40), {}, Access::kMapped).reads, 39);  // One was the probe.
}

TEST_F(Leases, FailWithTheFilesNameAndRecover) {
  const auto section = Add(100);
  ReadStream reads({Access::kCached, {}});
  files_.FailAfter(1, MemoryFileSystem::Outage::kForGood);
  EXPECT_TRUE(Fails(Lease(*section, reads).Fetch(Every(2, 9), kPageBytes), ErrorCode::kSystem,
                    "cannot use 0: Input/output error"));
  files_.Heal();
  EXPECT_EQ(CostOf(*section, Every(2, 9)).reads, 8);
}

TEST_F(Leases, MayEndBeforeTheirReadsDo) {
  auto section = Add(100);
  {
    ReadStream reads({Access::kCached, {}});
    Lease(*section, reads).Guess(Every(2, 20), kPageBytes);
    EXPECT_EQ(reads.counts.reads, 20);
  }
  EXPECT_EQ(CostOf(*section, {2}).reads, 0);
  ReadStream reads({Access::kCached, {}});
  Lease(*section, reads).Guess(Every(2, 20, 1), kPageBytes);
  section.reset();
  EXPECT_EQ(budget_.cached(), 0);
}

using PageCaches = Leases;

TEST_F(PageCaches, KeepWhatSeveralReadersUseThroughAScan) {
  const auto hot = Add(100);
  const auto once = Add(100);
  for (int reader = 0; reader < 2; ++reader) CostOf(*hot, Every(1, 100));
  CostOf(*once, Every(1, 100));
  Scan(*Add(4 * kCachePages), Access::kCached, true, 4 * kCachePages);
  EXPECT_LE(budget_.cached(), budget_.limit());
  EXPECT_EQ(CostOf(*hot, Every(1, 100)).reads, 0);
  EXPECT_EQ(CostOf(*once, Every(1, 100)).disk_bytes, 100 * kPageBytes);
}

TEST_F(PageCaches, KeepAnIndexBeforeDataAndItsEntriesBeforeTheRest) {
  const auto index = Add(4 * kCachePages, Tier::kIndex);
  const auto data = Add(2 * kCachePages);
  ReadStream reads;
  Must(Lease(*index, reads).Fetch({0, kPageBytes - 8}, true, {}));
  CostOf(*index, Every(1, 300));
  for (int pass = 0; pass < 3; ++pass) Scan(*data, Access::kCached, true, 2 * kCachePages);
  EXPECT_EQ(CostOf(*index, Every(1, 299, 1)).reads, 0);
  for (std::uint32_t first = 300; first < 3 * kCachePages; first += 50) {
    for (int reader = 0; reader < 2; ++reader) CostOf(*index, Every(1, 50, first));
  }
  EXPECT_EQ(CostOf(*index, {0}).reads, 0);
  EXPECT_EQ(CostOf(*index, {1}).reads, 1);
}

TEST_F(PageCaches, GiveWayToOtherUsesOfTheBudget) {
  const auto section = Add(kCachePages);
  Scan(*section, Access::kCached, true, kCachePages);
  EXPECT_GT(budget_.cached(), budget_.limit() / 4 * 3);
  Reservation sort(budget_, MemoryUse::kQueries);
  Must(sort.Resize(budget_.limit() / 4 * 3, "the sort"));
  EXPECT_LE(budget_.cached() + budget_.used(), budget_.limit());
  EXPECT_TRUE(Fails(sort.Resize(budget_.limit(), "the sort"), ErrorCode::kNoRoom, "the sort"));
}

TEST_F(PageCaches, FailClearlyWhenAllIsPinned) {
  const auto section = Add(2 * kCachePages);
  ReadStream reads({Access::kCached, {}});
  Lease greedy(*section, reads);
  Must(FetchAndCheck(greedy, Every(1, kCachePages)));
  Lease other(*section, reads);
  EXPECT_TRUE(Fails(other.Fetch(Every(1, 20, 600), kPageBytes), ErrorCode::kNoRoom, "page cache"));
  Must(FetchAndCheck(other, {700}));
  ReadStream merge({.access = Access::kCached, .look_ahead = {}, .may_overdraw = true});
  Lease merging(*section, merge);
  Must(FetchAndCheck(merging, Every(1, 20, 650)));
  merging.Release();
  Must(FetchAndCheck(greedy, Every(1, kCachePages)));
  greedy.Release();
  Must(FetchAndCheck(other, Every(1, 20, 600)));
}

TEST_F(PageCaches, HoldAWholeSectionUntilItsLeaseEnds) {
  const auto index = Add(400, Tier::kIndex);
  const auto other = Add(2 * kCachePages, Tier::kIndex);
  ReadStream reads;
  EXPECT_FALSE(Must(Lease::Prewarm(*other, reads, StopSignal())));
  EXPECT_TRUE(Must(Lease::Prewarm(*index, reads, StopSignal())));
  {
    Lease held(*index, reads);
    ASSERT_TRUE(held.is_whole());
    Scan(*other, Access::kCached, true, 2 * kCachePages);
    index->Uncache();
    Must(FetchAndCheck(held, Every(1, 400)));
  }
  EXPECT_FALSE(Lease(*index, reads).is_whole());
  Scan(*other, Access::kCached, true, 2 * kCachePages);
  EXPECT_LE(budget_.cached(), budget_.limit());
}

TEST_F(PageCaches, FillInAnIndexThatIsMuchUsed) {
  const auto index = Add(200, Tier::kIndex);
  ReadStream reads;
  for (const std::uint32_t used : {10U, 40U}) {
    CostOf(*index, Every(1, used));
    for (int search = 0; search < 2; ++search) Lease::WarmSome(*index, reads);
    EXPECT_EQ(Lease(*index, reads).is_whole(), used == 40);
  }
}

TEST(ReadQueues, ReadOnThreadsOrOnTheKernelsRingAndNameAShortRead) {
  const TemporaryFolder folder;
  const std::unique_ptr<FileSystem> files = NewPosixFileSystem();
  int number = 0;
  for (const ReadQueueMaker queues : {files->read_queues(), &NewThreadQueue}) {
    const std::string path = folder / std::to_string(number++);
    const auto section = NewSection(
        *files, path, 300,
        std::make_shared<PageCache>(MemoryBudget(1 << 30), queues, PageCache::Options()));
    EXPECT_EQ(CostOf(*section, Every(2, 100)).reads, 100);
    std::filesystem::resize_file(path, 250 * kPageBytes);
    ReadStream reads({Access::kCached, {}});
    EXPECT_TRUE(Fails(Lease(*section, reads).Fetch(Every(2, 40, 220), kPageBytes),
                      ErrorCode::kDamaged, path + " ends early"));
  }
}

TEST(ThreadedPageCache, GivesEveryReaderItsBytesWhileAllElseChanges) {
  constexpr std::size_t kPages = 600;
  const TemporaryFolder folder;
  const std::unique_ptr<FileSystem> files = NewPosixFileSystem();
  int number = 0;
  for (const ReadQueueMaker queues : {files->read_queues(), &NewThreadQueue}) {
    const MemoryBudget budget(400 * kPageBytes);
    const auto cache = std::make_shared<PageCache>(
        budget, queues, PageCache::Options{.patience = std::chrono::seconds(60)});
    const std::array sections = {
        NewSection(*files, folder / std::to_string(number++), kPages, cache),
        NewSection(*files, folder / std::to_string(number++), kPages / 6, cache, Tier::kIndex)};
    std::vector<std::jthread> readers;
    readers.reserve(6);
    for (std::uint32_t seed = 0; seed < 6; ++seed) {
      readers.emplace_back([&, seed] {
        Random random(seed);
        Reservation other(budget, MemoryUse::kQueries);
        for (int turn = 0; turn < 300; ++turn) {
          const Section& section = *sections[random.Below(2)];
          ReadStream reads({kAccesses[turn % 5 == 0 ? 0 : 1], {seed * 3}});
          Numbers pages(1 + random.Below(40));
          for (std::uint32_t& page : pages) {
            page = static_cast<std::uint32_t>(random.Below(section.size() / kPageBytes));
          }
          if (section.tier() == Tier::kIndex) Lease::WarmSome(section, reads);
          if (random.Below(50) == 0) section.Uncache();
          other.Set(random.Below(budget.limit() / 5));
          Lease lease(section, reads);
          lease.Guess({pages[0] * kPageBytes, 5 * kPageBytes});
          EXPECT_TRUE(FetchAndCheck(lease, pages));
        }
      });
    }
  }
}

}  // namespace
}  // namespace winnow
