// Transactions that move their rows to segments before they commit.
#include <gmock/gmock.h>

#include "support/random_writes.h"
#include "support/test_store.h"

namespace winnow {
namespace {

Row Doubled(std::int64_t id) { return {Value::Int(id), Value::Int(2 * id)}; }

std::vector<Row> DoubledRows(std::int64_t begin, std::int64_t end) {
  std::vector<Row> rows;
  for (std::int64_t id = begin; id < end; ++id) rows.push_back(Doubled(id));
  return rows;
}

Result<void> SpillNow(TestStore& db, Transaction& transaction) {
  return db.world().Await([&](Done done) { transaction.Spill(std::move(done)); });
}

std::size_t CountRowFiles(TestStore& db) {
  const auto is_rows = [](const auto& file) { return file.first.ends_with(".rows"); };
  return std::ranges::count_if(db.files().AllContents(), is_rows);
}

// A table with the rows 0 to 9, in its tail.
class SpillingStore : public TestStore {
 public:
  SpillingStore() : TestStore({.merges = false, .spill_bytes = 8000, .disk_reserve_bytes = 0}) {
    Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt)}));
    Must(Put(DoubledRows(0, 10)));
  }

  Result<void> Load(Transaction& transaction, std::int64_t begin, std::int64_t end) {
    WINNOW_TRY(Run(transaction, Putting(DoubledRows(begin, end), IfKeyExists::kFail)));
    return SpillNow(*this, transaction);
  }
};

std::vector<Row> OwnRows(Transaction& transaction) {
  return Must(AllRows(Must(transaction.Read("t"))));
}

TEST(Spills, MemoryAndTheLogDoNotGrowWithTheRows) {
  SpillingStore db;
  const auto loader = db->Begin();
  Must(db.Load(*loader, 10, 100));
  const std::size_t used = db.world().memory().used(MemoryUse::kQueries);
  for (std::int64_t id = 100; id < 10'000; id += 900) Must(db.Load(*loader, id, id + 900));
  EXPECT_LT(db.world().memory().used(MemoryUse::kQueries), used + 10'000);
  EXPECT_EQ(db.Rows(), DoubledRows(0, 10));
  Must(db.Run(*loader, Putting({Doubled(10'000)})));
  Must(db.Commit(*loader));
  EXPECT_LT(db->Status().log_bytes, 10'000);
  EXPECT_EQ(db.Status().tail_rows, 0);
  db.LosePowerAndOpen();
  EXPECT_EQ(db.Rows(), DoubledRows(0, 10'001));
}

TEST(Spills, SpilledRowsAreDuplicatesAndGoWithTheirFilesAtARollback) {
  SpillingStore db;
  auto loader = db->Begin();
  Must(db.Load(*loader, 10, 100));
  const std::size_t files = CountRowFiles(db);
  const std::size_t mark = loader->Mark();
  Must(db.Load(*loader, 100, 200));
  EXPECT_EQ(CountRowFiles(db), files + 1);
  EXPECT_TRUE(Fails(db.Load(*loader, 150, 151), ErrorCode::kExists, "duplicate"));
  const TableView before = Must(loader->Read("t"));
  loader->RollBackTo(mark);
  EXPECT_EQ(CountRowFiles(db), files);
  EXPECT_EQ(Must(AllRows(before)), DoubledRows(0, 200));
  EXPECT_EQ(OwnRows(*loader), DoubledRows(0, 100));
  loader = nullptr;
  EXPECT_EQ(CountRowFiles(db), files - 1);
}

TEST(Spills, ACrashLeavesNoFileOfThem) {
  SpillingStore db;
  db.Flush();
  auto loader = db->Begin();
  Must(db.Load(*loader, 10, 100));
  db.files().FailAfter(0, MemoryFileSystem::Outage::kForGood);
  loader = nullptr;
  db.files().Heal();
  EXPECT_EQ(CountRowFiles(db), 2);
  db.LosePowerAndOpen();
  EXPECT_EQ(CountRowFiles(db), 1);
  EXPECT_EQ(db.Rows(), DoubledRows(0, 10));
}

TEST(Spills, ATableThatAnotherIsWritingIsLeftAloneAndOneThatIsSpilledIsLocked) {
  SpillingStore db;
  const auto loader = db->Begin();
  const auto other = db->Begin();
  Must(db.Run(*other, Deleting({Value::Int(0)})));
  Must(db.Load(*loader, 10, 100));
  EXPECT_EQ(CountRowFiles(db), 0);
  EXPECT_FALSE(loader->should_spill());
  Must(db.Commit(*other));
  Must(db.Load(*loader, 100, 200));
  EXPECT_TRUE(Fails(db.Put({Doubled(500)}), ErrorCode::kConflict, "lock wait timeout"));
  Must(db.Commit(*loader));
  EXPECT_EQ(db.Rows(), DoubledRows(1, 200));
}

TEST(Spills, AnOldSnapshotNeverShowsAKeyTwice) {
  SpillingStore db;
  const auto loader = db->Begin(Isolation::kRepeatableRead);
  EXPECT_EQ(OwnRows(*loader).size(), 10);
  db.Delete({Value::Int(9)});
  Must(db.Load(*loader, 9, 100));
  EXPECT_EQ(OwnRows(*loader), DoubledRows(0, 100));
}

// Replaces, deletes and patches rows that are committed and rows that are spilled.
Result<void> SpillAndChange(SpillingStore& db) {
  const auto loader = db->Begin();
  WINNOW_TRY(db.Run(*loader, Putting({{Value::Int(1), Value::Int(-1)}})));
  WINNOW_TRY(db.Run(*loader, Deleting({Value::Int(2)})));
  WINNOW_TRY(db.Load(*loader, 10, 60));
  WINNOW_TRY(db.Run(*loader, Deleting({Value::Int(11), Value::Int(12)})));
  WINNOW_TRY(db.Run(*loader, Setting(Value::Int(13), 1, Value::Int(-13))));
  WINNOW_TRY(db.Run(*loader, Putting({Doubled(2), Doubled(12), {Value::Int(14), {}}})));
  WINNOW_TRY(db.Commit(*loader));
  return {};
}

TEST(Spills, TheCommitIsWholeOrAbsentWhereverThePowerIsCut) {
  std::vector<Row> after = DoubledRows(0, 60);
  after[1][1] = Value::Int(-1);
  after[13][1] = Value::Int(-13);
  after[14][1] = {};
  after.erase(after.begin() + 11);
  Random random(1);
  for (std::size_t calls = 0, cuts = 0; cuts == calls; ++calls) {
    SpillingStore db;
    db.files().FailAfter(calls, MemoryFileSystem::Outage::kForGood);
    const bool is_acknowledged = SpillAndChange(db).has_value();
    // A later row in the tail, and a checkpoint, move the point that recovery replays from.
    if (is_acknowledged && db.Put({Doubled(0)})) {
      std::ignore = db.world().Await([&](Done done) { db->Optimize("t", 1, std::move(done)); });
    }
    db.Kill();
    cuts += db.files().Heal() ? 1 : 0;
    db.files().LosePower(&random);
    Must(db.Open());
    const std::vector<Row> rows = db.Rows();
    ASSERT_TRUE(rows == after || (!is_acknowledged && rows == DoubledRows(0, 10))) << calls;
  }
}

// One long transaction after another, with savepoints and changes of the catalog.
class SpillingWriter {
 public:
  explicit SpillingWriter(std::uint64_t seed) : random_(seed) {}

  void RunTransaction() {
    transaction_ = db_->Begin();
    Model model = committed_;
    std::vector<std::pair<std::size_t, Model>> savepoints;
    for (int step = 0; step < 40; ++step) {
      const std::uint64_t draw = random_.Below(40);
      if (draw < 3) savepoints.emplace_back(transaction_->Mark(), model);
      if (draw == 3 && !savepoints.empty()) {
        savepoints.resize(1 + random_.Below(savepoints.size()));
        transaction_->RollBackTo(savepoints.back().first);
        model = savepoints.back().second;
      }
      if (draw > 35) Compare(*transaction_, model);
      Write(model);
    }
    if (random_.Below(5) != 0) {
      Must(db_.Commit(*transaction_));
      committed_ = std::move(model);
    }
    transaction_ = nullptr;
    Compare(*db_->Begin(), committed_);
    if (random_.Below(2) == 0) db_.world().RunFor(std::chrono::seconds(random_.Below(20)));
    if (random_.Below(2) == 0) db_.LosePowerAndOpen();
    Compare(*db_->Begin(), committed_);
  }

 private:
  void Write(Model& model) {
    std::vector<Effect> effects;
    const auto statement = [&](Transaction& transaction) {
      return WriteAtRandom(transaction, random_.Next(), effects);
    };
    if (!db_.Run(*transaction_, statement)) return;
    for (const Effect& effect : effects) effect(model);
    if (transaction_->should_spill()) Must(SpillNow(db_, *transaction_));
  }

  void Compare(Transaction& reader, const Model& model) {
    Require(reader.Tables().size() == model.size(), "the tables differ");
    for (const auto& [name, table] : model) {
      Must(CompareWithModel(Must(reader.Read(name)), table, random_));
    }
  }

  Random random_;
  TestStore db_{{.spill_bytes = 10'000, .disk_reserve_bytes = 0, .graph_nodes_min = 12}};
  Model committed_;
  std::shared_ptr<Transaction> transaction_;
};

TEST(Spills, RandomTransactionsAgreeWithAModel) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    SpillingWriter writer(seed);
    for (int i = 0; i < 6; ++i) ASSERT_NO_THROW(writer.RunTransaction());
  }
}

}  // namespace
}  // namespace winnow
