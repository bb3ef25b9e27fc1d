// Failing calls, lost power, a full disk and flipped bytes.
#include "support/test_table.h"

namespace winnow {
namespace {

using Outage = MemoryFileSystem::Outage;
using Answers = std::vector<Neighbor>;

// A database with one import done, and the rows of another, which is large enough for a graph.
class ImportFaults : public testing::Test {
 protected:
  ImportFaults() {
    Must(ImportInto(*Must(Open()), "t", first_, options_));
    before_ = files_.AllContents();
    both_.Append(second_.values);
  }

  Result<std::unique_ptr<Store>> Open() {
    return Store::Open(runtime_.get(), "db", {.merges = false, .disk_reserve_bytes = 0});
  }

  Result<void> ImportSecond() {
    WINNOW_ASSIGN(const auto store, Open());
    WINNOW_TRY(ImportInto(*store, "t", second_, options_));
    return {};
  }

  // Of an exact search for every row, then of a walk.
  Result<std::array<Answers, 2>> Search() {
    WINNOW_ASSIGN(const auto store, Store::Open(runtime_.get(), "db", {.read_only = true}));
    WINNOW_ASSIGN(TableView table, store->Read("t"));
    WINNOW_ASSIGN(const auto knn, NeighborSearch::Open(std::move(table)));
    WINNOW_ASSIGN(const auto walked, knn->Search(first_[0], Nearest(5, 10)));
    const Answers near(walked.begin(), walked.end());
    WINNOW_ASSIGN(const auto all, knn->Search(first_[0], Exactly(10'000)));
    return std::array{Answers(all.begin(), all.end()), near};
  }

  bool Holds(const Vectors& rows) {
    return Must(Search())[0] == BruteForce(rows, Metric::kL2, first_[0], 10'000);
  }

  // After a writer has tidied up.
  bool IsAsBefore() {
    Must(Open());
    return files_.AllContents() == before_;
  }

  const IndexOptions options_{Metric::kL2, Quantization::k4Bit, 2, 2};
  const Vectors first_ = Gaussian(40, 3, 1);
  const Vectors second_ = Gaussian(2000, 3, 2);
  Vectors both_ = first_;
  TestRuntime runtime_;
  MemoryFileSystem& files_ = runtime_.files();
  std::map<std::string, std::vector<std::byte>> before_;
};

TEST_F(ImportFaults, AnAcknowledgedImportSurvivesPowerLoss) {
  files_.LosePower(nullptr);
  EXPECT_TRUE(Holds(first_));
  Must(ImportSecond());
  files_.LosePower(nullptr);
  EXPECT_TRUE(Holds(both_));
}

TEST_F(ImportFaults, PowerLossAtAnyCallLeavesAllOrNothing) {
  std::size_t calls = 0;
  for (bool cut = true; cut; ++calls) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(fmt::format("after {} calls, seed {}", calls, seed));
      files_.Restore(before_);
      files_.FailAfter(calls, Outage::kForGood);
      const bool acknowledged = ImportSecond().has_value();
      cut = files_.Heal();
      ASSERT_TRUE(acknowledged || cut);
      Random random(seed + 6 * calls);
      files_.LosePower(&random);
      ASSERT_TRUE(Holds(both_) || (!acknowledged && IsAsBefore()));
    }
  }
  EXPECT_GT(calls, 25);
}

TEST_F(ImportFaults, PowerLossWhileAFolderIsMadeLeavesItUsable) {
  bool cut = true;
  for (std::size_t calls = 0; cut; ++calls) {
    files_.Restore({});
    files_.FailAfter(calls, Outage::kForGood);
    if (const auto store = Open()) {
      std::ignore = ImportInto(**store, "other", first_);
    }
    cut = files_.Heal();
    Random random(calls);
    files_.LosePower(&random);
    Must(ImportInto(*Must(Open()), "t", first_));
    ASSERT_TRUE(Holds(first_)) << calls;
  }
}

TEST_F(ImportFaults, AfterOneFailedCallAStoreGoesOnOrSaysThatItCannot) {
  bool failed = true;
  for (std::size_t calls = 0; failed; ++calls) {
    files_.Restore(before_);
    auto store = Must(Open());
    files_.FailAfter(calls, Outage::kOnce);
    const Result<ImportedRows> imported = ImportInto(*store, "t", second_);
    failed = files_.Heal();
    if (imported) {  // All that failed, if anything, came after the commit.
      store.reset();
      ASSERT_TRUE(Holds(both_)) << calls;
      continue;
    }
    ASSERT_TRUE(Fails(imported, ErrorCode::kSystem, "Input/output error")) << calls;
    const bool in_doubt = Fails(imported, ErrorCode::kSystem, "writes have stopped");
    ASSERT_TRUE(in_doubt || files_.AllContents() == before_) << calls;
    ASSERT_EQ(ImportInto(*store, "t", second_).has_value(), !in_doubt) << calls;
    store.reset();
    ASSERT_TRUE(Holds(both_) || (in_doubt && IsAsBefore())) << calls;
  }
}

TEST_F(ImportFaults, AFullDiskFailsTheImportAndGetsItsSpaceBack) {
  std::size_t limit = files_.bytes();
  for (files_.LimitBytes(limit);; files_.LimitBytes(limit += 4000)) {
    const Result<void> imported = ImportSecond();
    if (imported) break;
    ASSERT_TRUE(Fails(imported, ErrorCode::kSystem, "No space left"));
    ASSERT_TRUE(files_.AllContents() == before_);
  }
  EXPECT_GT(limit, 100'000);
  EXPECT_TRUE(Holds(both_));
}

// The search reads every page but that of the ids: consecutive ones take no bits, so it is padding.
TEST_F(ImportFaults, AFlippedByteInAnyFileIsAnErrorThatNamesIt) {
  Must(ImportSecond());
  const auto contents = files_.AllContents();
  ASSERT_EQ(contents.size(), 8);
  for (const auto& [path, original] : contents) {
    std::vector<std::byte>& bytes = files_.Contents(path);
    for (std::size_t at = 0; at < bytes.size(); at += at + 400 < bytes.size() ? 397 : 3) {
      bytes[at] ^= std::byte{1} << (at % 8);
      if (path.ends_with(".rows") && at / kPageBytes == 1) {
        ASSERT_TRUE(Holds(both_)) << at;
      } else {
        ASSERT_TRUE(Fails(Search(), ErrorCode::kDamaged, path + " is damaged")) << at;
      }
      bytes[at] = original[at];
    }
  }
  EXPECT_TRUE(Holds(both_));
}

TEST_F(ImportFaults, AMissingOrSwappedFileIsAnErrorThatNamesIt) {
  Must(ImportSecond());
  const std::vector<std::byte> codes = files_.Contents("db/000002.codes");
  for (const auto& [name, bytes] : files_.AllContents()) {
    if (name.ends_with(".codes")) files_.Contents("db/000002.codes") = bytes;
  }
  EXPECT_TRUE(Fails(Search(), ErrorCode::kDamaged, "db/000002.codes is damaged"));
  files_.Contents("db/000002.codes") = codes;
  Must(files_.Remove("db/000001.vectors"));
  EXPECT_TRUE(Fails(Search(), ErrorCode::kNotFound, "db/000001.vectors"));
}

}  // namespace
}  // namespace winnow
