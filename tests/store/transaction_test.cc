#include <gmock/gmock.h>

#include "base/diagnosis.h"
#include "expr/build.h"
#include "query/mutation.h"
#include "support/test_store.h"

namespace winnow {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::IsEmpty;

Row R(std::int64_t id, std::int64_t n) { return {Value::Int(id), Value::Int(n)}; }

// Adds 1 to n where it is below `limit`.
TestStore::Statement Incrementing(std::int64_t limit) {
  return [limit](Transaction& transaction) -> Result<void> {
    WINNOW_ASSIGN(const Table table, transaction.OpenForWriting("t"));
    Query selection;
    selection.filter = Where(table->schema, "n", Comparison::kLess, Value::Int(limit));
    const Expression sum = Must(build::Call(
        "+", build::List(InputOf(table->schema, "n"), Expression::Constant(Value::Int(1)))));
    KnnPool searchers;
    const StopSignal never;
    const auto same = [](const Column&, Value value) -> Result<Value> { return value; };
    WINNOW_TRY(UpdateWhere(transaction, table, selection, {{1, sum}}, same,
                           {MemoryBudget(kMemoryBudgetMin), searchers, never}));
    return {};
  };
}

class Transactions : public testing::Test {
 protected:
  using Outcome = std::shared_ptr<std::optional<Result<void>>>;

  Transactions() {
    db_.Create(schema_);
    Must(db_.Put({R(1, 10), R(2, 20)}));
  }

  // Runs the statement as far as it can go.
  Outcome Start(Transaction& transaction, const TestStore::Statement& statement) {
    const auto outcome = std::make_shared<std::optional<Result<void>>>();
    transaction.Run([statement, &transaction] { return statement(transaction); },
                    [outcome](Result<void> result) { *outcome = std::move(result); });
    db_.world().RunFor(seconds(1));
    return outcome;
  }

  static std::vector<Row> SeenBy(Transaction& transaction, std::string_view table = "t") {
    return Must(AllRows(Must(transaction.Read(table))));
  }

  const Schema schema_ = NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt)});
  TestStore db_;
  std::shared_ptr<Transaction> a_ = db_->Begin();
  std::shared_ptr<Transaction> b_ = db_->Begin();
};

TEST_F(Transactions, WritesArePrivateUntilTheCommit) {
  Must(db_.Run(*a_, Putting({R(3, 30)})));
  Must(db_.Run(*a_, Setting(Value::Int(1), 1, Value::Int(11))));
  Must(db_.Run(*a_, Deleting({Value::Int(2)})));
  db_.Flush();
  EXPECT_THAT(SeenBy(*a_), ElementsAre(R(1, 11), R(3, 30)));
  EXPECT_THAT(SeenBy(*b_), ElementsAre(R(1, 10), R(2, 20)));
  Must(db_.Commit(*a_));
  EXPECT_THAT(SeenBy(*b_), ElementsAre(R(1, 11), R(3, 30)));
}

TEST_F(Transactions, RepeatableReadKeepsItsFirstSnapshot) {
  const auto reader = db_->Begin(Isolation::kRepeatableRead);
  EXPECT_EQ(SeenBy(*reader).size(), 2);
  Must(db_.Write(Setting(Value::Int(1), 1, Value::Int(0))));
  db_.Delete({Value::Int(2)});
  db_.Optimize();
  Must(db_.Write([](Transaction& other) { return other.DropTable("t"); }));
  db_.world().RunFor(seconds(5));
  EXPECT_THAT(SeenBy(*reader), ElementsAre(R(1, 10), R(2, 20)));
}

TEST_F(Transactions, AFailedStatementIsUndoneAndTheRestStays) {
  Must(db_.Run(*a_, Putting({R(3, 30)})));
  EXPECT_TRUE(Fails(db_.Run(*a_, Putting({R(4, 40), R(3, 0)}, IfKeyExists::kFail)),
                    ErrorCode::kExists, "duplicate id '3'"));
  const std::size_t savepoint = a_->Mark();
  Must(db_.Run(*a_, Deleting({Value::Int(1), Value::Int(3)})));
  EXPECT_THAT(SeenBy(*a_), ElementsAre(R(2, 20)));
  a_->RollBackTo(savepoint);
  Must(db_.Commit(*a_));
  EXPECT_THAT(db_.Rows(), ElementsAre(R(1, 10), R(2, 20), R(3, 30)));
}

TEST_F(Transactions, ASecondInsertOfAKeyWaitsToSeeIfItIsADuplicate) {
  Must(db_.Run(*a_, Putting({R(3, 30)})));
  const Outcome second = Start(*b_, Putting({R(3, 31)}, IfKeyExists::kFail));
  EXPECT_FALSE(*second);
  a_ = db_->Begin();  // Rolls back.
  db_.world().RunFor(seconds(1));
  ASSERT_TRUE(second->value());

  const Outcome third = Start(*a_, Putting({R(3, 32)}, IfKeyExists::kFail));
  Must(db_.Commit(*b_));
  db_.world().RunFor(seconds(1));
  EXPECT_TRUE(Fails(third->value(), ErrorCode::kExists, "duplicate"));
}

TEST_F(Transactions, AnUpdateThatWaitedLooksAgain) {
  Must(db_.Run(*a_, Putting({R(1, 15), R(2, 99)})));
  const Outcome update = Start(*b_, Incrementing(50));
  Must(db_.Commit(*a_));
  db_.world().RunFor(seconds(1));
  Must(update->value());
  Must(db_.Commit(*b_));
  EXPECT_THAT(db_.Rows(), ElementsAre(R(1, 16), R(2, 99)));
}

TEST_F(Transactions, WritersBuildOnABatchThatReadersCannotSeeYet) {
  db_.world().log().held = true;
  const std::uint64_t syncs = db_->Status().log_syncs;
  int acknowledged = 0;
  for (int i = 0; i < 64; ++i) {
    Must(db_.Run(*a_, Incrementing(1000)));
    a_->Commit([&](const Result<void>& result) { acknowledged += result ? 1 : 0; });
    a_ = db_->Begin();
  }
  EXPECT_EQ(acknowledged, 0);
  EXPECT_THAT(db_.Rows(), ElementsAre(R(1, 10), R(2, 20)));
  db_.world().log().held = false;
  db_.world().RunUntil([&] { return acknowledged == 64; });
  EXPECT_EQ(db_->Status().log_syncs, syncs + 1);
  EXPECT_THAT(db_.Rows(), ElementsAre(R(1, 74), R(2, 84)));
}

TEST_F(Transactions, AReadWaitsForTheBatchThatItsOwnWritesBuiltOn) {
  db_.world().log().held = true;
  Must(db_.Run(*a_, Putting({R(1, 0), R(2, 30)})));
  a_->Commit([](const Result<void>&) {});
  Must(db_.Run(*b_, Incrementing(5)));
  std::vector<Row> seen;
  b_->PrepareToRead([&](const Result<void>&) { seen = SeenBy(*b_); });
  db_.world().RunFor(seconds(1));
  EXPECT_THAT(seen, IsEmpty());
  db_.world().log().held = false;
  db_.world().RunFor(seconds(1));
  EXPECT_THAT(seen, ElementsAre(R(1, 1), R(2, 30)));
}

TEST_F(Transactions, AnOldSnapshotSeesRowsThatWereDeletedLater) {
  std::vector<Row> rows;
  std::array<std::vector<Value>, 3> thirds;
  for (std::int64_t id = 0; id < 9000; ++id) {
    thirds[id % 3].push_back(rows.emplace_back(R(id, id))[0]);
  }
  Must(db_.Put(rows));
  db_.Optimize();
  db_.Delete(thirds[0]);
  const TableView old = db_.View();
  db_.Delete(thirds[1]);
  std::erase_if(rows, [](const Row& row) { return row[0].integer() % 3 == 0; });
  EXPECT_EQ(Must(AllRows(old)), rows);
  EXPECT_TRUE(Must(old.FindKey(Value::Int(8998))));
  EXPECT_FALSE(Must(old.FindKey(Value::Int(8997))));
  EXPECT_EQ(db_.Status().rows, 3000);
}

TEST_F(Transactions, ADeadlockFailsTheStatementThatClosesIt) {
  Must(db_.Run(*a_, Putting({R(1, 0)})));
  Must(db_.Run(*b_, Putting({R(2, 0)})));
  const Outcome first = Start(*a_, Putting({R(2, 1)}));
  EXPECT_TRUE(Fails(db_.Run(*b_, Putting({R(1, 1)})), ErrorCode::kConflict, "deadlock"));
  EXPECT_FALSE(*first);
  b_ = nullptr;
  db_.world().RunFor(seconds(1));
  EXPECT_TRUE(first->value());
}

TEST_F(Transactions, TokensAreSharedOrExclusiveAndDeadlockWithKeys) {
  const auto locking = [](bool shared) {
    return [shared](Transaction& transaction) { return transaction.LockToken("t", shared); };
  };
  Must(db_.Run(*a_, locking(true)));
  Must(db_.Run(*b_, locking(true)));
  EXPECT_FALSE(b_->TryLockToken("t"));
  EXPECT_TRUE(b_->TryLockToken("u"));
  EXPECT_EQ(db_.Run(*a_, locking(false)).error().diagnosis->state, "55P03");

  Must(db_.Run(*a_, Putting({R(1, 0)})));
  const Outcome exclusive = Start(*a_, locking(false));
  EXPECT_EQ(db_.Run(*b_, Putting({R(1, 1)})).error().diagnosis->state, "40P01");
  b_ = nullptr;
  db_.world().RunFor(seconds(1));
  EXPECT_TRUE(exclusive->value());
}

TEST_F(Transactions, ARowIsReadAsItIsNowWithOwnPatches) {
  const auto reader = db_->Begin(Isolation::kRepeatableRead);
  const Table table = reader->FindTable("t");
  EXPECT_EQ(reader->FindTable("u"), nullptr);
  Must(db_.Put({R(1, 11)}));
  Must(db_.Run(*reader, Setting(Value::Int(2), 1, Value::Int(21))));
  EXPECT_EQ(Must(reader->ReadRow(table, Value::Int(1), {})), R(1, 11));
  EXPECT_EQ(Must(reader->ReadRow(table, Value::Int(2), {false, true})), (Row{{}, Value::Int(21)}));
  EXPECT_EQ(Must(reader->ReadRow(table, Value::Int(3), {})), std::nullopt);
  const std::vector<std::string> twice = {"t", "t"};
  EXPECT_THAT(Must(AllRows(Must(reader->ReadTogether(twice))[1])), ElementsAre(R(1, 10), R(2, 21)));
  EXPECT_THAT(Must(AllRows(Must(db_->ReadTogether(twice))[1])), ElementsAre(R(1, 11), R(2, 20)));
}

TEST_F(Transactions, AWaitEndsOnTimeOrOnRequest) {
  Must(db_.Run(*a_, Putting({R(1, 0)})));
  const Outcome interrupted = Start(*b_, Putting({R(1, 1)}));
  b_->Interrupt();
  db_.world().RunFor(seconds(1));
  EXPECT_TRUE(Fails(interrupted->value(), ErrorCode::kCancelled, "cancelled"));
  const Outcome late = Start(*b_, Putting({R(1, 1)}));
  db_.world().RunFor(seconds(48));
  EXPECT_FALSE(*late);
  db_.world().RunFor(seconds(2));
  EXPECT_TRUE(Fails(late->value(), ErrorCode::kConflict, "lock wait timeout"));
}

TEST_F(Transactions, ADropWaitsForWritersAndLaterOnesWaitForIt) {
  Must(db_.Run(*a_, Putting({R(3, 0)})));
  const Outcome drop =
      Start(*b_, [](Transaction& transaction) { return transaction.DropTable("t"); });
  const auto c = db_->Begin();
  const Outcome later = Start(*c, Putting({R(4, 0)}));
  EXPECT_FALSE(*drop || *later);
  Must(db_.Commit(*a_));
  db_.world().RunUntil([&] { return drop->has_value(); });
  Must(db_.Commit(*b_));
  db_.world().RunUntil([&] { return later->has_value(); });
  EXPECT_TRUE(Fails(later->value(), ErrorCode::kNotFound, "no table 't'"));
}

TEST_F(Transactions, CatalogChangesAndRowsCommitTogether) {
  Must(db_.Run(*a_, [&](Transaction& transaction) -> Result<void> {
    WINNOW_TRY(transaction.AlterTable("t", [](TableDefinition& table) {
      table.name = "old";
      return Result<void>();
    }));
    WINNOW_TRY(transaction.CreateTable("t", schema_));
    return Putting({R(7, 70)})(transaction);
  }));
  EXPECT_EQ(SeenBy(*a_, "old").size(), 2);
  EXPECT_EQ(db_->Tables().size(), 1);
  Must(db_.Commit(*a_));
  a_ = b_ = nullptr;
  db_.LosePowerAndOpen();
  EXPECT_THAT(db_.Rows(), ElementsAre(R(7, 70)));
  EXPECT_THAT(db_.Rows("old"), ElementsAre(R(1, 10), R(2, 20)));
}

TEST(Keys, AreGeneratedClearOfThoseInUseAcrossARestart) {
  for (const KeySource source : {KeySource::kSerial, KeySource::kClock}) {
    TestStore db;
    Schema schema = NewSchema({NewColumn("id", Type::kInt)});
    schema.key_source = source;
    db.Create(schema);
    Must(db.Put({{Value()}}));
    const std::int64_t first = db.Rows()[0][0].integer();
    EXPECT_EQ(first == 0, source == KeySource::kSerial);
    Must(db.Put({{Value::Int(first + 1)}, {Value()}}));
    db.LosePowerAndOpen();
    Must(db.Put({{Value()}, {Value()}}));
    EXPECT_EQ(db.Rows().size(), 5);
  }
}

TEST(TransactionMemory, PastTheBudgetIsAnErrorThatLosesNothing) {
  TestStore db({}, kMemoryBudgetMin);
  db.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("s", Type::kString)}));
  std::vector<Row> rows(20, {Value(), Value::String(std::string(1 << 20, 'x'))});
  for (int id = 0; id < 20; ++id) rows[id][0] = Value::Int(id);
  EXPECT_TRUE(Fails(db.Put(rows), ErrorCode::kNoRoom, "the transaction needs"));
  EXPECT_THAT(db.Rows(), IsEmpty());
  EXPECT_EQ(db.world().memory().used(), 0);
}

TEST(TransactionMemory, CountsLocksAndLeavesRoomForShortStatements) {
  TestStore db({}, kMemoryBudgetMin);
  db.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt)}));
  std::vector<Value> absent;
  for (int id = 1; id < 100'000; ++id) absent.push_back(Value::Int(id));
  const auto greedy = db->Begin();
  EXPECT_TRUE(Fails(db.Run(*greedy, Deleting(absent)), ErrorCode::kNoRoom, "transaction needs"));
  EXPECT_GT(db.world().memory().used(), kMemoryBudgetMin - 1000);
  Must(db.Put({R(0, 0)}));
}

}  // namespace
}  // namespace winnow
