// Groupings under small budgets, failing disks and several threads.
#include <cmath>

#include "query/plain_grouping.h"
#include "support/test_store.h"

namespace winnow {
namespace {

class GroupResources : public testing::Test {
 protected:
  static constexpr std::int64_t kCount = 50'000;
  static constexpr std::size_t kSmallBytes = 700'000;

  GroupResources() {
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("many", Type::kInt),
                          NewColumn("few", Type::kString), NewColumn("x", Type::kDouble),
                          NewColumn("y", Type::kFloat)}));
    Random random(1);
    std::vector<Row> rows;
    for (std::int64_t id = 0; id < kCount; ++id) {
      const double real =
          std::ldexp(random.Uniform() - 0.5, static_cast<int>(random.Below(id < 9000 ? 99 : 4)));
      rows.push_back({Value::Int(id), Value::Int(static_cast<std::int64_t>(random.Below(30'000))),
                      Value::String(fmt::format("{}{}", id % 7 == 0 ? 'K' : 'k', random.Below(50))),
                      Value::Double(real), Value::Float(static_cast<float>(real))});
      // Many parts, for many threads.
      if (id % 5000 != 4999) continue;
      Must(db_.Put(std::exchange(rows, {})));
      db_.Flush();
    }
    db_.Delete({Value::Int(3)});
    table_ = db_.View();
  }

  Expression Of(std::string_view column) const { return InputOf(table_.schema(), column); }

  // Of each way that a grouping can be large.
  [[nodiscard]] std::vector<Query> LargeQueries() const {
    using enum Aggregate::Kind;
    const GroupKey few{Of("few"), Collation::kIgnoreCase};
    std::vector<Query> queries = {
        Grouped({{Of("many")}}, {{kSum, Of("x")}, {kMin, Of("few")}, {kConcat, Of("few")}}),
        Grouped({}, {{kCountDistinct, Of("x")}, {kCountDistinct, Of("many")}, {kSum, Of("y")}}),
        Grouped({few}, {{kAverage, Of("y")}, {kCountRows, {}}})};
    queries[2].grouping->rows_per_group = 400;
    queries[2].grouping->within = {{Of("x")}};
    queries[2].outputs.push_back(Of("id"));
    return queries;
  }

  QueryContext Within(std::size_t bytes) {
    return {MemoryBudget(bytes), searchers_, stop_, &db_->spills()};
  }
  std::vector<Row> Roomy(const Query& query) {
    return Must(RunGrouped(table_, query, Within(std::size_t{1} << 30))).rows;
  }
  std::size_t SpillFiles() {
    return std::ranges::count_if(Must(db_.files().List("db")),
                                 [](const std::string& name) { return name.ends_with(".spill"); });
  }
  // A cursor that has spilled, and not ended.
  std::unique_ptr<Cursor> Spilling() {
    std::unique_ptr<Cursor> cursor =
        Must(Cursor::Open(table_, LargeQueries()[0], Within(kSmallBytes)));
    for (RowBatch rows; SpillFiles() < 3;) {
      if (!Must(cursor->Next(rows))) throw std::runtime_error("it did not spill");
    }
    return cursor;
  }

  TestStore db_{{.merges = false}};
  TableView table_;
  KnnPool searchers_;
  StopSignal stop_;
};

TEST_F(GroupResources, SpillWithinASmallBudgetAndGiveTheSameBits) {
  for (const Query& query : LargeQueries()) {
    const QueryContext context = Within(kSmallBytes);
    std::size_t files_most = 0;
    std::size_t bytes_most = 0;
    const GroupedAnswer answer = Must(RunGrouped(table_, query, context, [&] {
      files_most = std::max(files_most, SpillFiles());
      bytes_most = std::max(bytes_most, context.memory.used());
    }));
    EXPECT_EQ(answer.rows, Roomy(query));
    EXPECT_GT(files_most, 3);
    EXPECT_LE(files_most, 70);
    EXPECT_LE(bytes_most,
              kSmallBytes + std::size_t{200} * kBlockRows);  // One block's groups may go over.
    EXPECT_EQ(SpillFiles(), 0);
    EXPECT_EQ(context.memory.used(), 0);
  }
}

TEST_F(GroupResources, WithNowhereToSpillIsAnError) {
  QueryContext context = Within(kSmallBytes);
  context.spills = nullptr;
  EXPECT_TRUE(Fails(RunGrouped(table_, LargeQueries()[0], context), ErrorCode::kNoRoom,
                    "the grouping needs"));
}

TEST_F(GroupResources, SpillFilesGoOnAnyEnd) {
  Spilling().reset();
  EXPECT_EQ(SpillFiles(), 0);

  db_.files().LimitBytes(db_.files().bytes() + 500'000);
  EXPECT_TRUE(Fails(RunGrouped(table_, LargeQueries()[0], Within(kSmallBytes)), ErrorCode::kSystem,
                    ".spill"));
  EXPECT_EQ(SpillFiles(), 0);
}

TEST_F(GroupResources, SpillFilesOfACrashGoAtTheNextStart) {
  std::unique_ptr<Cursor> cursor = Spilling();
  const auto at_the_crash = db_.files().AllContents();
  cursor.reset();
  table_ = {};
  db_.Kill();
  db_.files().Restore(at_the_crash);
  EXPECT_GE(SpillFiles(), 3);
  Must(db_.Open());
  EXPECT_EQ(SpillFiles(), 0);
}

TEST_F(GroupResources, ADamagedSpillFileIsAnError) {
  const std::unique_ptr<Cursor> cursor = Spilling();
  db_.files().Contents("db/000001.spill")[100] ^= std::byte{1};
  RowBatch rows;
  Result<bool> more = true;
  while (more && *more) more = cursor->Next(rows);
  EXPECT_TRUE(Fails(more, ErrorCode::kDamaged, "000001.spill is damaged"));
}

TEST_F(GroupResources, ReadersOfOneFolderTakeDifferentNames) {
  SpillFolder other(db_.files(), "db");
  const std::unique_ptr<SpillFile> first = Must(db_->spills().Create());
  const std::unique_ptr<SpillFile> second = Must(other.Create());
  EXPECT_EQ(SpillFiles(), 2);
}

TEST_F(GroupResources, HelpersMayRunAtAnyTimeOrNever) {
  SimulatedRuntime world;
  QueryContext context = Within(std::size_t{1} << 30);
  context.helpers = &world.foreground();
  context.threads = 3;
  const Query query = LargeQueries()[1];
  const std::vector<Row> alone = Roomy(query);
  EXPECT_EQ(Must(RunGrouped(table_, query, context)).rows, alone);
  EXPECT_FALSE(world.foreground().tasks.empty());
  while (world.RunOne()) continue;  // They outlive their query.

  std::size_t helped = 0;
  EXPECT_EQ(Must(RunGrouped(table_, query, context, [&] { helped += world.RunOne(); })).rows,
            alone);
  EXPECT_GT(helped, 0);

  while (world.RunOne()) continue;
  context.threads_max = 1;
  EXPECT_EQ(Must(RunGrouped(table_, query, context)).rows, alone);
  EXPECT_TRUE(world.foreground().tasks.empty());
}

TEST_F(GroupResources, ThreadedAnswersHaveTheSameBits) {
  ThreadExecutor helpers(3, ThreadExecutor::Priority::kNormal);
  for (const Query& query : LargeQueries()) {
    const std::vector<Row> alone = Roomy(query);
    for (const std::size_t bytes : {std::size_t{6} << 20, std::size_t{1} << 30}) {
      QueryContext context = Within(bytes);
      context.helpers = &helpers;
      context.threads = 4;
      const GroupedAnswer answer = Must(RunGrouped(table_, query, context));
      EXPECT_EQ(answer.rows, alone);
      EXPECT_EQ(answer.work.rows_matched, kCount - 1);
    }
  }
}

TEST_F(GroupResources, ThreadedQueriesCanEndAtAnyStep) {
  ThreadExecutor helpers(3, ThreadExecutor::Priority::kNormal);
  QueryContext context = Within(std::size_t{6} << 20);
  context.helpers = &helpers;
  context.threads = 4;
  for (int steps = 1; steps < 8; ++steps) {
    std::unique_ptr<Cursor> cursor = Must(Cursor::Open(table_, LargeQueries()[0], context));
    RowBatch rows;
    for (int step = 0; step < steps; ++step) Must(cursor->Next(rows));
    if (steps % 2 == 0) {
      stop_.Stop();
      EXPECT_TRUE(Fails(cursor->Next(rows), ErrorCode::kCancelled, "cancelled"));
    }
    cursor.reset();
    stop_.Reset();
    EXPECT_EQ(SpillFiles(), 0);
    EXPECT_EQ(context.memory.used(), 0);
  }
}

}  // namespace
}  // namespace winnow
