#include "store/backup.h"

#include <gtest/gtest.h>

#include "support/test_store.h"

namespace winnow {
namespace {

// A store with a segment, its changes and a tail, and a backup of an earlier state of it.
class Backups : public testing::Test {
 protected:
  using Outage = MemoryFileSystem::Outage;

  Backups() {
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewVectorColumn("v", 2)}));
    Add(0);
    db_.Flush();
    Add(10);
    earlier_ = db_.Rows();
    Must(Save());
    db_.Delete({Value::Int(3)});
    db_.Flush();
    Add(20);
    db_.Settle();
    later_ = db_.Rows();
  }

  void Add(int first) {
    std::vector<Row> rows;
    for (int id = first; id < first + 10; ++id) {
      const std::array vector = {static_cast<float>(id), 1.0F};
      rows.push_back({Value::Int(id), Value::Vector(vector)});
    }
    Must(db_.Put(rows));
  }

  Result<BackupSummary> Save() { return db_->BackUp("saved", stop_); }

  Result<std::vector<Row>> RowsIn(const std::string& folder) {
    WINNOW_ASSIGN(const auto store, Store::Open(db_.world().get(), folder, {.read_only = true}));
    WINNOW_ASSIGN(const TableView table, store->Read("t"));
    return AllRows(table);
  }

  std::vector<Row> RestoredRows() {
    const std::string folder = fmt::format("new{}", ++restores_);
    Must(Restore(db_.files(), "saved", folder));
    return Must(RowsIn(folder));
  }

  void LosePower(std::uint64_t seed) {
    Random random(seed);
    db_.Kill();
    db_.files().LosePower(&random);
  }

  TestStore db_{StoreOptions{.merges = false}};
  StopSignal stop_;
  std::vector<Row> earlier_;
  std::vector<Row> later_;
  int restores_ = 0;
};

TEST_F(Backups, OneThatIsAcknowledgedSurvivesPowerLoss) {
  EXPECT_EQ(RestoredRows(), earlier_);
  Must(Save());
  db_.LosePowerAndOpen();
  EXPECT_EQ(RestoredRows(), later_);
}

TEST_F(Backups, OneThatIsCutOffAtAnyCallLeavesTheOldOrTheNewAndCanBeRepeated) {
  db_.Kill();
  const auto before = db_.files().AllContents();
  std::size_t calls = 0;
  for (bool cut = true; cut; ++calls) {
    for (const Outage outage : {Outage::kOnce, Outage::kForGood}) {
      SCOPED_TRACE(calls);
      db_.Kill();
      db_.files().Restore(before);
      Must(db_.Open());
      db_.files().FailAfter(calls, outage);
      const bool acknowledged = Save().has_value();
      cut = db_.files().Heal();
      ASSERT_TRUE(acknowledged || cut);
      LosePower(calls);
      const std::vector<Row> rows = RestoredRows();
      ASSERT_TRUE(rows == later_ || (!acknowledged && rows == earlier_));
      Must(db_.Open());
      Must(Save());
      ASSERT_EQ(RestoredRows(), later_);
    }
  }
  EXPECT_GT(calls, 20);
}

TEST_F(Backups, ARestoreThatIsCutOffNeverOpensAsPartOfTheData) {
  db_.Kill();
  const auto before = db_.files().AllContents();
  std::size_t calls = 0;
  for (bool cut = true; cut; ++calls) {
    SCOPED_TRACE(calls);
    db_.files().Restore(before);
    db_.files().FailAfter(calls, Outage::kForGood);
    const bool acknowledged = Restore(db_.files(), "saved", "new").has_value();
    cut = db_.files().Heal();
    LosePower(calls);
    if (!RowsIn("new")) {
      ASSERT_FALSE(acknowledged);
      Must(Restore(db_.files(), "saved", "new"));
    }
    ASSERT_EQ(Must(RowsIn("new")), earlier_);
  }
  EXPECT_GT(calls, 20);
}

TEST_F(Backups, OneThatIsCancelledOrFindsNoRoomLeavesTheOld) {
  db_.files().LimitBytes(db_.files().bytes() + 100);
  EXPECT_FALSE(Save());
  db_.files().LimitBytes(SIZE_MAX);
  stop_.Stop();
  EXPECT_TRUE(Fails(Save(), ErrorCode::kCancelled, "the backup to saved failed"));
  EXPECT_EQ(RestoredRows(), earlier_);
}

TEST_F(Backups, AStoreWhoseDiskHasFailedCanStillBeSaved) {
  db_.files().FailNextSync();
  ASSERT_FALSE(db_.Write(Deleting({Value::Int(-1), Value::Int(29)})));
  Must(Save());
  // A write that failed may or may not have been made.
  std::vector<Row> rows = RestoredRows();
  if (rows.size() < later_.size()) rows.push_back(later_.back());
  EXPECT_EQ(rows, later_);
}

}  // namespace
}  // namespace winnow
