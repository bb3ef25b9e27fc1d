#include "expr/build.h"
#include "query/row_inputs.h"
#include "support/test_store.h"

namespace winnow {
namespace {

constexpr std::int64_t kRows = 40'000;

class Cursors : public testing::TestWithParam<Layout> {
 protected:
  Cursors() {
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("time", Type::kInt),
                          NewColumn("x", Type::kDouble), NewColumn("s", Type::kString)},
                         GetParam()));
    std::vector<Row> rows;
    rows.reserve(kRows);
    Random random(1);
    for (std::int64_t id = 0; id < kRows; ++id) {
      rows.push_back({Value::Int(3 * id), Value::Int(id / 10), Value::Double(random.Uniform()),
                      Value::String(std::to_string(random.Next()))});
    }
    Must(db_.Put(rows));
    db_.Flush();
    table_ = db_.View();
  }

  Query Select(std::string_view column) const {
    Query query;
    query.outputs = {InputOf(table_.schema(), column)};
    return query;
  }

  TestStore db_;
  TableView table_;
  KnnPool searchers_;
  StopSignal stop_;
};

TEST_P(Cursors, ReadOnlyWhatTheyNeed) {
  Query query = Select("id");
  query.filter = Where(table_.schema(), "time", Comparison::kEqual, Value::Int(2000));
  const Answer zoned = Must(RunQuery(table_, query));
  EXPECT_EQ(zoned.rows.size(), 10);
  EXPECT_LE(zoned.profile[0].reads.counts.bytes,
            (GetParam() == Layout::kColumnar ? 2 : 15) * 4096 + 100);

  query.filter = Where(table_.schema(), "id", Comparison::kEqual, Value::Int(3000));
  const Answer keyed = Must(RunQuery(table_, query));
  EXPECT_EQ(keyed.profile[0].plan, Plan::kKeyLookup);
  EXPECT_EQ(keyed.profile[0].rows_examined, 1);

  query.filter.reset();
  query.limit = 20;
  EXPECT_EQ(Must(RunQuery(table_, query)).profile[0].rows_examined, kBlockRows);
}

TEST_P(Cursors, SeeAPatchThatLiesOutsideItsBlocksZone) {
  Must(db_.Write(Setting(Value::Int(0), 1, Value::Int(-7))));
  Query query = Select("id");
  query.filter = Where(table_.schema(), "time", Comparison::kLess, Value::Int(0));
  for (int flushes = 0; flushes < 2; ++flushes, db_.Flush()) {
    EXPECT_EQ(Must(RunQuery(db_.View(), query)).rows, std::vector<Row>{{Value::Int(0)}});
    EXPECT_TRUE(Must(RunQuery(table_, query)).rows.empty());
  }
}

TEST_P(Cursors, SortInStepsAndWithinTheBudget) {
  Query query = Select("s");
  query.order = {{InputOf(table_.schema(), "s"), true}};
  const std::vector<Row> rows = Must(RunQuery(table_, query)).rows;
  EXPECT_EQ(rows.size(), kRows);
  EXPECT_TRUE(std::is_sorted(rows.rbegin(), rows.rend()));

  const MemoryBudget small(500'000);
  EXPECT_TRUE(Fails(RunQuery(table_, query, small), ErrorCode::kNoRoom, "the sort needs"));
  query.offset = 100;
  query.limit = 5;
  EXPECT_EQ(Must(RunQuery(table_, query, small)).rows,
            std::vector(rows.begin() + 100, rows.begin() + 105));
  EXPECT_EQ(small.used(), 0);
  query.offset = 17'000;
  EXPECT_EQ(Must(RunQuery(table_, query)).rows,
            std::vector(rows.begin() + 17'000, rows.begin() + 17'005));
}

TEST_P(Cursors, CountTheirExpressionsAgainstTheBudget) {
  Query query = Select("x");
  for (int i = 0; i < 100; ++i) {
    query.outputs[0] = Must(build::Call("abs", build::List(std::move(query.outputs[0]))));
  }
  const MemoryBudget small(500'000);
  EXPECT_TRUE(Fails(RunQuery(table_, query, small), ErrorCode::kNoRoom, "the query needs"));
  query.limit = 20;
  EXPECT_EQ(Must(RunQuery(table_, query, small)).rows.size(), 20);
}

TEST_P(Cursors, YieldBetweenStepsAndStopWhenAsked) {
  Query query = Select("x");
  query.grouping.emplace().aggregates = {{Aggregate::Kind::kSum, query.outputs[0]}};
  query.outputs = {GroupInput(0, Type::kDouble)};
  const auto cursor = Must(Cursor::Open(table_, query, {db_.world().memory(), searchers_, stop_}));
  RowBatch rows;
  EXPECT_TRUE(Must(cursor->Next(rows)));
  EXPECT_EQ(rows.rows, 0);
  stop_.Stop();
  EXPECT_TRUE(Fails(cursor->Next(rows), ErrorCode::kCancelled, "cancelled"));
}

TEST_P(Cursors, StopWithinAnExpression) {
  QueryProfile profile;
  StartProfile(table_, profile);
  RowInputs inputs(table_, profile, stop_);
  const std::vector<std::uint32_t> rows = {0};
  inputs.Set(0, rows);
  const Expression value = Must(build::Call("abs", build::List(InputOf(table_.schema(), "x"))));
  Evaluator evaluator(value);
  Must(evaluator.Evaluate(inputs));
  stop_.Stop();
  EXPECT_TRUE(Fails(evaluator.Evaluate(inputs), ErrorCode::kCancelled, "cancelled"));
}

INSTANTIATE_TEST_SUITE_P(, Cursors, testing::Values(Layout::kColumnar, Layout::kRowwise));

}  // namespace
}  // namespace winnow
