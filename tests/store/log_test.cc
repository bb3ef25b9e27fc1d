#include "support/test_store.h"

namespace winnow {
namespace {

using std::chrono::milliseconds;

class Logged : public testing::Test {
 protected:
  explicit Logged(const StoreOptions& options = {.disk_reserve_bytes = 20'000}) : db_(options) {
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("s", Type::kString)}));
    for (int id = 0; id < 5; ++id) Must(Put(id));
  }

  Result<void> Put(std::int64_t id) {
    return db_.Put({{Value::Int(id), Value::String(std::string(50, 'x'))}});
  }

  static constexpr const char* kLog = "db/000001.wal";
  TestStore db_;
};

class LoggedEachSecond : public Logged {
 protected:
  LoggedEachSecond() : Logged({.durability = Durability::kSecond}) {}
};

TEST_F(Logged, ATornLastRecordIsDroppedWhereverItEnds) {
  const std::size_t before = db_.files().Contents(kLog).size();
  Must(Put(5));
  db_.Kill();
  const auto whole = db_.files().AllContents();
  for (std::size_t size = before; size < whole.at(kLog).size(); size += 7) {
    auto torn = whole;
    torn[kLog].resize(size);
    db_.Kill();
    db_.files().Restore(torn);
    Must(db_.Open());
    Must(Put(6));
    db_.LosePowerAndOpen();
    ASSERT_EQ(db_.Rows().size(), 6);
    ASSERT_EQ(db_.Rows().back()[0], Value::Int(6));
  }
}

TEST_F(Logged, DamageToADurableRecordIsRefusedByFileAndOffset) {
  const std::size_t size = db_.files().Contents(kLog).size();
  Must(db_->Close());
  db_.Kill();
  const auto whole = db_.files().AllContents();
  for (std::size_t at = 0; at < size; at += 5) {
    db_.files().Contents(kLog)[at] ^= std::byte{4};
    ASSERT_TRUE(
        Fails(db_.Open(), ErrorCode::kDamaged, "db/000001.wal is damaged: the record at byte"))
        << at;
    db_.files().Contents(kLog)[at] ^= std::byte{4};
    ASSERT_TRUE(db_.files().AllContents() == whole);
  }
}

TEST_F(Logged, AMissingFileOfItIsDamage) {
  Must(db_.Open());
  Must(Put(5));
  db_.Kill();
  Must(db_.files().Remove(kLog));
  EXPECT_TRUE(Fails(db_.Open(), ErrorCode::kDamaged, "is missing"));
}

TEST_F(Logged, AfterACleanStopEvenItsEndIsMissed) {
  const std::size_t before = db_.files().Contents(kLog).size();
  Must(Put(5));
  Must(db_->Close());
  db_.Kill();
  db_.files().Contents(kLog).resize(before);
  EXPECT_TRUE(Fails(db_.Open(), ErrorCode::kDamaged, "its log lacks record"));
  Must(db_.files().Remove(kLog));
  EXPECT_TRUE(Fails(db_.Open(), ErrorCode::kDamaged, "its log lacks record 1"));
}

TEST_F(Logged, AFailedSyncStopsWritesAndNotReads) {
  db_.files().FailNextSync();
  EXPECT_TRUE(Fails(Put(5), ErrorCode::kSystem, "cannot sync db/000001.wal: Input/output error"));
  EXPECT_TRUE(Fails(Put(6), ErrorCode::kSystem, "writes have stopped"));
  EXPECT_EQ(db_.Rows().size(), 5);

  // The record is in the kernel's cache and not on the disk. Once it is seen, it must last.
  Must(db_.Open());
  EXPECT_EQ(db_.Rows().size(), 6);
  Must(Put(7));
  db_.LosePowerAndOpen();
  EXPECT_EQ(db_.Rows().size(), 7);
}

TEST_F(Logged, AFullDiskRefusesRowsButNotDeletesUntilThereIsRoom) {
  db_.files().LimitBytes(db_.files().bytes() + 15'000);
  Must(db_.Open());
  EXPECT_TRUE(Fails(Put(5), ErrorCode::kNoRoom, "the disk of db is full"));
  db_.Delete({Value::Int(0)});
  EXPECT_EQ(db_.Rows().size(), 4);
  db_.files().LimitBytes(1 << 20);
  Must(Put(5));
}

TEST_F(Logged, AWriteThatRunsOutOfRoomChangesNothing) {
  db_.files().LimitBytes(db_.files().bytes() + 60);
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_TRUE(Fails(Put(5), ErrorCode::kSystem, "No space left"));
  }
  EXPECT_EQ(db_.Rows().size(), 5);
  db_.files().LimitBytes(1 << 20);
  Must(Put(6));
  db_.LosePowerAndOpen();
  EXPECT_EQ(db_.Rows().size(), 6);
}

TEST_F(Logged, ManyShortRunsLeaveFewFiles) {
  for (int id = 5; id < 200; ++id) {
    Must(db_.Open());
    Must(Put(id));
    Must(db_->Close());
    ASSERT_LT(db_.files().AllContents().size(), 60);
  }
  EXPECT_EQ(db_.Rows().size(), 200);
}

TEST_F(LoggedEachSecond, SurvivesAKillAtOnceAndPowerLossAfterASecond) {
  EXPECT_EQ(db_->Status().log_syncs, 0);
  Must(db_.Open());
  EXPECT_EQ(db_.Rows().size(), 5);
  Must(Put(5));
  db_.world().RunFor(milliseconds(1001));
  Must(Put(6));
  db_.LosePowerAndOpen();
  EXPECT_EQ(db_.Rows().size(), 6);
}

TEST_F(Logged, RecordsOfAnySizeAreReplayedAndBackedUp) {
  for (std::int64_t id = 5; id < 12; ++id) {
    Must(db_.Put({{Value::Int(id), Value::String(std::string(std::size_t{500} << id, 'y'))}}));
  }
  const auto rows = db_.Rows();
  Must(db_->BackUp("backup", StopSignal()));
  Must(Restore(db_.files(), "backup", "restored"));
  const auto files = db_.files().AllContents();
  EXPECT_TRUE(files.at("restored/000001.wal") == files.at(kLog));
  Must(db_.Open());
  EXPECT_TRUE(db_.Rows() == rows);
}

}  // namespace
}  // namespace winnow
