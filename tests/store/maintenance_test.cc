#include <gmock/gmock.h>

#include "query/residency.h"
#include "support/test_store.h"
#include "support/test_table.h"

namespace winnow {
namespace {

using std::chrono::seconds;

Schema PlainSchema() {
  return NewSchema({NewColumn("id", Type::kInt), NewColumn("s", Type::kString)});
}

// No two strings are the same, so no dictionary makes them smaller.
std::vector<Row> PlainRows(std::int64_t first, std::int64_t count) {
  std::vector<Row> rows;
  for (std::int64_t id = first; id < first + count; ++id) {
    rows.push_back({Value::Int(id), Value::String(fmt::format("{:x<100}", id))});
  }
  return rows;
}

TEST(Merging, CarriesOverWhatChangedMeanwhile) {
  TestStore db;
  db.Create(PlainSchema());
  for (const int first : {0, 10}) {
    Must(db.Put(PlainRows(first, 10)));
    db.Flush();
  }
  db.world().background().held = true;
  bool merged = false;
  db->Optimize("t", 1, [&](const Result<void>& result) { merged = result.has_value(); });
  db.world().RunFor(seconds(1));
  // Some reach a generation before the merge ends, and some do not.
  db.Delete({Value::Int(1)});
  Must(db.Write(Setting(Value::Int(12), 1, Value::String("flushed"))));
  db.Flush();
  db.Delete({Value::Int(13)});
  Must(db.Write(Setting(Value::Int(2), 1, Value::String("fresh"))));
  const std::vector<Row> rows = db.Rows();
  db.world().background().held = false;
  db.world().RunUntil([&] { return merged; });
  EXPECT_EQ(db.Status().segments, 1);
  EXPECT_EQ(db.Status().deleted_rows, 2);
  EXPECT_EQ(db.Rows(), rows);
  db.LosePowerAndOpen();
  EXPECT_EQ(db.Rows(), rows);
}

TEST(Merging, GivesBackTheRoomOfDeletedRowsAndDroppedTables) {
  TestStore db({.tail_bytes_max = 100'000, .log_file_bytes = 100'000});
  db.Create(PlainSchema());
  const auto load = [&] {
    for (int first = 0; first < 10'000; first += 100) Must(db.Put(PlainRows(first, 100)));
    db.Settle();
    db.world().RunFor(seconds(5));
    return db.files().bytes();
  };
  const std::size_t fresh = load();
  load();
  EXPECT_LT(load(), fresh * 5 / 4);
  Must(db.Write([](Transaction& transaction) { return transaction.DropTable("t"); }));
  db.world().RunFor(seconds(5));
  EXPECT_LT(db.files().bytes(), 10'000);
}

TEST(Merging, KeepsNoTailThatIsFlushedMeanwhile) {
  TestStore db({.merges = false});
  db.Create(PlainSchema());
  for (const int first : {0, 10}) {
    Must(db.Put(PlainRows(first, 10)));
    db.Flush();
  }
  db.world().steady().held = true;
  db->Optimize("t", 1, [](const Result<void>&) {});
  Must(db.Put(PlainRows(100, 5000)));  // Before the merge is planned, which then waits.
  db.world().RunFor(seconds(1));
  ASSERT_EQ(db.world().steady().tasks.size(), 1);
  const auto merge = std::exchange(db.world().steady().tasks, {});
  db.world().steady().held = false;
  db.Flush();
  EXPECT_LT(db.world().memory().used(MemoryUse::kTails), 10'000);
}

TEST(Merging, LearnsCodesOfWideVectorsUnderASmallBudget) {
  const Vectors vectors = LowRank(3000, 384, 20, 1);
  TestStore db({}, kMemoryBudgetMin);
  Schema schema = NewSchema({NewColumn("id", Type::kInt), NewColumn("v", Type::kVector)});
  schema.columns[1].index = VectorIndex{.dimension = 384};
  db.Create(schema);
  for (std::int64_t id = 0; id < 3000; ++id) {
    Must(db.Put({{Value::Int(id), Value::Vector(vectors[id])}}));
  }
  db.Settle();
  const TableView table = db.View();
  EXPECT_TRUE(std::ranges::any_of(table.parts, [](const PartView& part) {
    return part.segment() != nullptr && !part.segment()->vectors[0].codebook->holds_floats();
  }));
}

TEST(Merging, KeepsWithinTheMemoryBudgetByLeavingSegmentsSmaller) {
  TestStore db({}, kMemoryBudgetMin);
  db.Create(NewSchema({NewColumn("id", Type::kInt)}));
  for (std::int64_t first = 0; first < 300'000; first += 5000) {
    std::vector<Row> rows;
    for (std::int64_t id = first; id < first + 5000; ++id) rows.push_back({Value::Int(id)});
    Must(db.Put(rows));
    ASSERT_LE(db.world().memory().used(), kMemoryBudgetMin / 2);
  }
  db.Optimize();
  EXPECT_EQ(db.Status().rows, 300'000);
  EXPECT_GE(db.Status().segments, 3);
}

TEST(Merging, GoesOnAmongSmallSegmentsWhileALargeOneHasNoRoom) {
  TestStore db({.tail_bytes_max = 5000, .disk_reserve_bytes = 0, .log_file_bytes = 10'000});
  db.Create(PlainSchema());
  Must(db.Put(PlainRows(0, 40'000)));
  db.Optimize();
  db.world().RunFor(seconds(5));
  db.files().LimitBytes(db.files().bytes() + 1'500'000);
  std::vector<Value> half;
  for (int id = 0; id < 40'000; id += 2) half.push_back(Value::Int(id));
  db.Delete(half);
  for (int first = 40'000; first < 42'400; first += 40) {
    Must(db.Put(PlainRows(first, 40)));
    db.world().RunFor(std::chrono::milliseconds(100));
  }
  EXPECT_EQ(db.Status().deleted_rows, 20'000);
  EXPECT_LE(db.Status().segments, 8);
}

TEST(Merging, EndsWhenItsTableIsDropped) {
  TestStore db;
  db.Create(PlainSchema());
  db.world().background().held = true;
  for (const int first : {0, 10, 20, 30}) {
    Must(db.Put(PlainRows(first, 10)));
    db.Flush();
  }
  Must(db.Write([](Transaction& transaction) { return transaction.DropTable("t"); }));
  db.world().RunFor(seconds(1));
  ASSERT_EQ(db.world().background().tasks.size(), 1);
  db.world().background().held = false;
  db.world().RunFor(seconds(1));
  EXPECT_EQ(db->Status().merges, 0);
  EXPECT_EQ(db->Status().background_failure, "");
}

TEST(Flushing, WritesAFilterOnlyForKeysWithGapsAndFindsEveryKey) {
  TestStore db({.merges = false});
  db.Create(PlainSchema());
  Must(db.Put(PlainRows(0, kBlockRows + 10)));
  db.Flush();
  EXPECT_EQ(db.View().parts[0].segment()->columns->key_filter(), nullptr);
  Must(db.Put(PlainRows(10'000, 10)));
  db.Optimize();
  db.LosePowerAndOpen();
  EXPECT_NE(db.View().parts[0].segment()->columns->key_filter(), nullptr);
  const auto insert = [&](std::int64_t id) {
    return db.Write(Putting(PlainRows(id, 1), IfKeyExists::kFail));
  };
  for (const std::int64_t id : {0, 4095, 4096, 4105, 10'000, 10'009}) {
    EXPECT_TRUE(Fails(insert(id), ErrorCode::kExists, std::to_string(id)));
  }
  for (const std::int64_t id : {-1, 4106, 9999, 10'010}) Must(insert(id));
}

TEST(DamagedKeys, FailOnlyTheCommitThatNeedsThemAndADamagedFilterFailsNone) {
  const auto row = [](std::int64_t id) { return PlainRows(id * id, 1); };
  for (const bool is_filter : {false, true}) {
    TestStore db;
    db.Create(PlainSchema());
    for (std::int64_t id = 0; id < 100; ++id) Must(db.Put(row(id)));
    db.Flush();
    const auto transaction = db->Begin();
    Must(db.Run(*transaction, Putting(row(5))));

    const TableView view = db.View();
    const Segment& segment = *view.parts[0].segment();
    // After a page of header: the data, the directory and the filter, each from a new page.
    const std::size_t filter_page = 2 + DivideUp(segment.columns->data().size(), kPageBytes);
    const std::string path = segment.rows_file.PathIn("db");
    db.files().Contents(path)[(is_filter ? filter_page : 1) * kPageBytes] ^= std::byte{1};
    Uncache(view);
    const Result<void> committed = db.Commit(*transaction);
    EXPECT_TRUE(is_filter ? committed.has_value() : Fails(committed, ErrorCode::kDamaged, path));
    EXPECT_TRUE(Fails(Prewarm(view, Warmed::kAll, StopSignal()), ErrorCode::kDamaged, path));

    Must(db.Put(row(100)));
    EXPECT_EQ(db.Status().deleted_rows, is_filter ? 1 : 0);
  }
}

TEST(Flushing, TakesTheTablesInTurn) {
  TestStore db({.merges = false, .tail_bytes_max = 5000});
  const std::array<std::string_view, 3> tables = {"a", "b", "t"};
  for (const std::string_view table : tables) db.Create(PlainSchema(), table);
  // Each flush ends only after every table has been written to again.
  SimulatedRuntime::Lane& flushes = db.world().steady();
  flushes.held = true;
  for (int first = 0; first < 200; first += 40) {
    for (const std::string_view table : tables) Must(db.Put(PlainRows(first, 40), table));
    db.world().RunFor(seconds(1));
    flushes.tasks.extract(flushes.tasks.begin()).mapped()();
  }
  EXPECT_GT(db.Status().segments, 0);
}

TEST(Throttle, SlowsWritersByDegreesAndOnlyThoseOfThatTable) {
  TestStore db({.tail_bytes_max = 20'000});
  db.Create(PlainSchema());
  db.Create(PlainSchema(), "other");
  std::vector<Duration> delays;
  const auto write = [&](std::string_view table) {
    const Duration start = db.world().Elapsed();
    Must(db.Put(PlainRows(static_cast<std::int64_t>(delays.size()) * 10, 10), table));
    return db.world().Elapsed() - start;
  };
  // Flushes fail, so tails pile up.
  db.files().FailCreating(".rows");
  while (db.Status().backlog < 1) delays.push_back(write("t"));
  EXPECT_TRUE(std::is_sorted(delays.begin(), delays.end()));
  EXPECT_EQ(delays[10], Duration::zero());
  EXPECT_GT(std::set(delays.begin(), delays.end()).size(), 30);
  EXPECT_EQ(write("other"), Duration::zero());
  EXPECT_TRUE(Fails(db.Put(PlainRows(-5, 1)), ErrorCode::kNoRoom, "until its backlog is written"));
  EXPECT_THAT(db->Status().background_failure, testing::HasSubstr("the flush"));

  db.files().Heal();
  db.Settle();
  EXPECT_EQ(write("t"), Duration::zero());
}

TEST(Throttle, LetsWritersOnWhileBackgroundWorkGetsNoTime) {
  TestStore db({.tail_bytes_max = 5000});
  db.Create(PlainSchema());
  db.world().background().held = true;
  for (int first = 0; first < 8000; first += 40) Must(db.Put(PlainRows(first, 40)));
  EXPECT_LT(db.Status().segments, 32);
}

class LiveVectors : public testing::Test {
 protected:
  static constexpr std::size_t kDimension = 150;

  LiveVectors() {
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewVectorColumn("v", kDimension)}));
  }

  // As the rows from `first` on.
  void Write(const Vectors& vectors, std::size_t first = 0) {
    rows_.values.resize(std::max(rows_.values.size(), (first + vectors.rows()) * kDimension));
    std::copy(vectors.values.begin(), vectors.values.end(), rows_[first].begin());
    std::vector<Row> batch;
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
      batch.push_back(
          {Value::Int(static_cast<std::int64_t>(first + i)), Value::Vector(vectors[i])});
      if (batch.size() < 100 && i + 1 < vectors.rows()) continue;
      Must(db_.Put(std::exchange(batch, {})));
      db_.world().RunFor(Duration::zero());
    }
  }

  double Recall(const Vectors& queries) {
    const auto search = Must(NeighborSearch::Open(db_.View()));
    std::size_t found = 0;
    work_ = {};
    for (std::size_t q = 0; q < queries.rows(); ++q) {
      const float kth = BruteForce(rows_, Metric::kL2, queries[q], 10).back().distance;
      for (const Neighbor& row : Must(search->Search(queries[q], {}))) found += row.distance <= kth;
      work_ += search->work();
    }
    return static_cast<double>(found) / static_cast<double>(10 * queries.rows());
  }

  TestStore db_;
  Vectors rows_{kDimension, {}};
  SearchWork work_;
};

TEST_F(LiveVectors, AreSearchableAtOnceAndGetCodesAndThenAGraph) {
  Vectors all = LowRank(8020, kDimension, 12, 1);
  const Vectors queries = all.HoldOut(20);
  db_.world().background().held = true;
  Write(all);
  EXPECT_GE(Recall(queries), 0.99);
  EXPECT_EQ(work_.nodes_expanded, 0);
  EXPECT_LT(work_.vectors_read, 20 * 100);  // The tail has codes too.

  db_.world().background().held = false;
  db_.Settle();
  EXPECT_EQ(db_.Status().segments, 1);
  EXPECT_GE(Recall(queries), 0.99);
  EXPECT_LT(work_.codes_scored, 20 * 3000);
}

TEST_F(LiveVectors, GetGraphsWhileTheyPourInOnlyIfTheyAreSearched) {
  constexpr std::size_t kTailRows = 4096;
  Vectors all = LowRank(11 * kTailRows + 1, kDimension, 12, 1);
  const Vectors queries = all.HoldOut(1);
  std::size_t written = 0;
  const auto pour = [&](std::size_t tails, int searches) {
    for (std::size_t tail = 0; tail < tails; ++tail, written += kTailRows) {
      Write(all.HoldOut(kTailRows), written);
      const auto search = Must(NeighborSearch::Open(db_.View()));
      for (int i = 0; i < searches; ++i) Must(search->Search(queries[0], Nearest(1, 1)));
    }
  };
  pour(9, 0);
  EXPECT_GT(db_->Status().merges, 0);
  EXPECT_GT(db_.Status().unlinked_rows, written - kTailRows);  // The first show no hurry yet.
  pour(2, 80);
  EXPECT_LT(db_.Status().unlinked_rows, 2 * kTailRows);
}

TEST_F(LiveVectors, AreNotMergedInSmallStepsWhileTheyPourIn) {
  Vectors all = LowRank(17'020, kDimension, 12, 1);
  const Vectors queries = all.HoldOut(20);
  Write(all);
  EXPECT_GE(db_.Status().segments, 4);
  EXPECT_EQ(db_->Status().merges, 0);
  EXPECT_GE(Recall(queries), 0.99);
  db_.Settle();
  EXPECT_EQ(db_->Status().merges, 1);
  EXPECT_EQ(db_.Status().unlinked_rows, db_.Status().tail_rows);
}

TEST_F(LiveVectors, AreOptimizedWithoutFinishingWorkOfLowPriority) {
  db_.world().background().held = true;
  Write(LowRank(9000, kDimension, 12, 1));
  db_.world().RunFor(std::chrono::seconds(10));
  Write(LowRank(10, kDimension, 12, 2), 9000);
  ASSERT_EQ(db_.Status().jobs, 2);  // One is held, and one is due after it.
  const StoreStatus before = db_->Status();
  bool is_done = false;
  db_->Optimize("t", 1, [&](const Result<void>& result) { is_done = result.has_value(); });
  db_.world().RunFor(Duration::zero());
  db_.world().background().held = false;
  db_.world().RunFor(std::chrono::seconds(1));
  EXPECT_TRUE(is_done);
  EXPECT_EQ(db_.Status().segments, 1);
  EXPECT_EQ(db_->Status().merges, before.merges + 1);
  EXPECT_EQ(db_->Status().graphs, before.graphs);
}

TEST_F(LiveVectors, FillOneTailIfTheyComeInOneBatch) {
  const Vectors vectors = LowRank(9000, kDimension, 12, 1);
  std::vector<Row> batch(vectors.rows());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    batch[i] = {Value::Int(static_cast<std::int64_t>(i)), Value::Vector(vectors[i])};
  }
  db_.world().steady().held = db_.world().background().held = true;
  Must(db_.Put(batch));
  EXPECT_EQ(db_.View().parts.size(), 1);
  db_.world().steady().held = false;
  db_.world().RunFor(Duration::zero());
  EXPECT_EQ(db_.Status().tail_rows, 0);
}

TEST_F(LiveVectors, GetANewCodebookWhenTheyDrift) {
  Write(LowRank(4000, kDimension, 12, 1));
  db_.Settle();
  const SharedCodebook first = db_.View().parts[0].segment()->vectors[0].codebook;
  Vectors drifted = LowRank(3020, kDimension, 12, 2);
  const Vectors queries = drifted.HoldOut(20);
  Write(drifted, 4000);
  EXPECT_GE(Recall(queries), 0.99);  // In the tail, which the codebook does not fit.
  db_.Settle();
  EXPECT_NE(db_.View().parts[0].segment()->vectors[0].codebook, first);
  EXPECT_GE(Recall(queries), 0.99);
  EXPECT_LT(work_.vectors_read, 20 * 100);
}

TEST_F(LiveVectors, KeepTheirEdgesThroughAMergeAndTheirRecall) {
  Vectors all = LowRank(9020, kDimension, 20, 1);
  const Vectors queries = all.HoldOut(20);
  const std::array replacements = {all.HoldOut(800), all.HoldOut(800)};
  Write(all);
  db_.Optimize();
  for (std::size_t round = 0; round < replacements.size(); ++round) {
    Write(replacements[round], 800 * round);
    db_.Optimize();
  }
  EXPECT_GT(db_.View().parts[0].segment()->vectors[0].files.wear, 0.25);
  EXPECT_GE(Recall(queries), 0.99);
  EXPECT_GT(work_.nodes_expanded, 0);
}

}  // namespace
}  // namespace winnow
