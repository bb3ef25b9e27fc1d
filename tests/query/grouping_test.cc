#include "expr/build.h"
#include "query/plain_grouping.h"
#include "support/test_store.h"

namespace winnow {
namespace {

using AggregateKind = Aggregate::Kind;

constexpr std::int64_t kShopRows = 3 * kBlockRows + 500;

// Its reals are multiples of a quarter, so that the plain twin's sums are exact.
class Groupings : public testing::TestWithParam<std::tuple<Layout, int>> {
 protected:
  Groupings() : random_(std::get<1>(GetParam())) {
    schema_ = NewSchema({NewColumn("id", Type::kInt), NewColumn("size", Type::kInt),
                         NewColumn("day", Type::kInt), NewColumn("buyer", Type::kInt),
                         NewColumn("price", Type::kFloat), NewColumn("weight", Type::kDouble),
                         NewColumn("brand", Type::kString), NewColumn("sku", Type::kString),
                         NewColumn("tags", Type::kIntSet), NewColumn("sold", Type::kBool)},
                        std::get<0>(GetParam()));
    db_.Create(schema_);
    Must(db_.Put(RowsFrom(0, kShopRows)));
    db_.Flush();
  }

  std::int64_t Below(std::int64_t bound) { return static_cast<std::int64_t>(random_.Below(bound)); }

  Row NewRow(std::int64_t id) {
    std::string brand = fmt::format("{}rand {}", Below(3) == 0 ? 'B' : 'b', Below(1 + Below(40)));
    Row row = {Value::Int(id),
               Value::Int(Below(7) - 2),
               Value::Int(id / 300),
               Value::Int(Below(50'000) * 1000),
               Value::Float(static_cast<float>(Below(90) - 9) / (Below(2) == 0 ? 4.0F : -4.0F)),
               Value::Double(static_cast<double>(Below(1'000'000)) / 4),
               Value::String(std::move(brand)),
               Value::String(fmt::format("{}-{}", Below(2) == 0 ? "IT" : "it", Below(20'000))),
               Value::IntSet(Below(4) == 0 ? std::vector<std::int64_t>()
                                           : std::vector{Below(5), Below(9)}),
               Value::Bool(Below(5) == 0)};
    if (Below(4) == 0) row[1 + Below(9)] = Value();
    return row;
  }

  std::vector<Row> RowsFrom(std::int64_t first, std::int64_t count) {
    std::vector<Row> rows;
    for (std::int64_t id = first; id < first + count; ++id) rows.push_back(NewRow(id));
    return rows;
  }

  // Deletes, patches and new rows.
  Result<void> Disturb(Transaction& transaction) {
    for (int i = 0; i < 120; ++i) {
      const std::size_t column = 1 + Below(9);
      WINNOW_TRY(Deleting({Value::Int(Below(kShopRows))})(transaction));
      WINNOW_TRY(winnow::Setting(Value::Int(Below(kShopRows)), column,
                                 NewRow(Below(99'999))[column])(transaction));
    }
    return Putting(RowsFrom(kShopRows - 100 + Below(900), 300))(transaction);
  }

  Expression Of(std::string_view column) const { return InputOf(schema_, column); }
  Expression AnyOf(std::initializer_list<std::string_view> columns) {
    return Of(columns.begin()[Below(std::ssize(columns))]);
  }
  Expression AnyColumn() { return Of(schema_.columns[Below(10)].name); }
  Collation AnyCollation() { return Below(3) == 0 ? Collation::kBinary : Collation::kIgnoreCase; }
  static Expression Call(std::string_view name, Expression left, Value right) {
    return Must(
        build::Call(name, build::List(std::move(left), Expression::Constant(std::move(right)))));
  }

  Expression ConditionOn(const Expression& column, const std::vector<Row>& rows) {
    const auto some = [&] {
      return Expression::Constant(rows[Below(std::ssize(rows))][column.input]);
    };
    const std::int64_t form = Below(8);
    if (form == 0 || column.type == Type::kIntSet)
      return Must(build::Call("is null", build::List(column)));
    if (form == 1) return Must(build::Not(ConditionOn(column, rows)));
    if (form == 2)
      return Must(build::In(column, build::List(some(), some(), some()), AnyCollation()));
    if (form == 3 && column.type == Type::kString)
      return Call("like", column, Value::String("%1%"));
    if (form == 3 && column.type == Type::kInt)
      return Must(build::AsCondition(Call("%", column, Value::Int(3))));
    const auto comparison = static_cast<Comparison>(form == 4 ? 0 : Below(6));
    return Must(build::Compare(comparison, column, some(), AnyCollation()));
  }

  Aggregate AggregateOf(const Expression& column) {
    using enum AggregateKind;
    // Not deviations, whose last digits depend on the order of the rows.
    const auto kind = std::array{kCountRows, kCount, kCountDistinct, kSum,
                                 kAverage,   kMin,   kMax,           kConcat}[Below(8)];
    const bool is_number = HoldingOf(column.type) != Holding::kBytes;
    const bool fits = kind == kConcat ? column.type == Type::kString
                                      : is_number || (kind != kSum && kind != kAverage);
    return {fits ? kind : kCountDistinct, column, AnyCollation()};
  }

  // Half of them keep to one column, where the quickest ways apply.
  Query AnyQuery(const std::vector<Row>& rows) {
    const std::optional<Expression> only =
        Below(2) == 0 ? std::optional(AnyColumn()) : std::nullopt;
    std::vector<GroupKey> keys;
    for (std::int64_t left = Below(3); left > 0; --left) {
      Expression key =
          only ? *only : AnyOf({"size", "day", "price", "brand", "tags", "sold", "sku"});
      if (key.type == Type::kInt && Below(3) == 0) key = Call("%", std::move(key), Value::Int(4));
      keys.push_back({std::move(key), AnyCollation()});
    }
    std::vector<Aggregate> aggregates = {{AggregateKind::kCountRows, {}}};
    for (std::int64_t left = Below(3); left > 0; --left)
      aggregates.push_back(AggregateOf(only ? *only : AnyColumn()));
    const Expression count = GroupInput(keys.size(), Type::kInt);
    const bool shows_rows = !keys.empty() && Below(5) == 0;
    Query query = Grouped(std::move(keys), std::move(aggregates));
    if (Below(4) != 0)
      query.filter = ConditionOn(only && Below(3) != 0 ? *only : AnyColumn(), rows);
    if (query.filter && Below(4) == 0) {
      auto terms = build::List(*query.filter, ConditionOn(AnyColumn(), rows));
      query.filter =
          Must(Below(2) == 0 ? build::And(std::move(terms)) : build::Or(std::move(terms)));
    }
    if (shows_rows) {
      query.outputs.push_back(Of("id"));
      query.grouping->rows_per_group = static_cast<std::uint32_t>(1 + Below(3));
      if (Below(2) == 0) query.grouping->within = {{AnyOf({"price", "sku"}), Below(2) == 0}};
      if (Below(2) == 0) query.order = {{Of("size"), true, false}};
    }
    if (Below(4) == 0)
      query.grouping->having = Must(build::AsCondition(Call("%", count, Value::Int(2))));
    if (Below(2) == 0) query.order.push_back({count, Below(2) == 0});
    if (Below(2) == 0) query.limit = Below(30);
    if (Below(4) == 0) query.offset = Below(5);
    return query;
  }

  void ExpectPlainAnswers(const TableView& table) {
    const std::vector<Row> rows = Must(AllRows(table));
    for (int round = 0; round < 10; ++round) {
      const Query query = AnyQuery(rows);
      ASSERT_EQ(Run(table, query).rows, GroupPlainly(table, query)) << "round " << round;
    }
  }

  GroupedAnswer Run(const TableView& table, const Query& query) {
    return Must(RunGrouped(table, query, {db_.world().memory(), searchers_, stop_}));
  }
  // It has checked the rows.
  PartProfile WorkOf(const Query& query) {
    const GroupedAnswer answer = Run(db_.View(), query);
    EXPECT_EQ(answer.rows, GroupPlainly(db_.View(), query));
    return answer.work;
  }
  static Query CountWhere(Expression condition) {
    Query query = Grouped({}, {{AggregateKind::kCountRows, {}}});
    query.filter = std::move(condition);
    return query;
  }
  Expression Equals(std::string_view column, Value value) const {
    return Must(build::Compare(Comparison::kEqual, Of(column),
                               Expression::Constant(std::move(value)), Collation::kIgnoreCase));
  }
  static bool is_columnar() { return std::get<0>(GetParam()) == Layout::kColumnar; }

  Random random_;
  Schema schema_;
  TestStore db_;
  KnnPool searchers_;
  StopSignal stop_;
};

class RandomGroupings : public Groupings {};

TEST_P(RandomGroupings, AgreeWithThePlainTwin) {
  ExpectPlainAnswers(db_.View());
  const auto disturb = [&](Transaction& transaction) { return Disturb(transaction); };
  Must(db_.Write(disturb));
  db_.Flush();
  const TableView older = db_.View();
  Must(db_.Write(disturb));
  ExpectPlainAnswers(older);
  const std::shared_ptr<Transaction> transaction = db_->Begin();
  Must(db_.Run(*transaction, disturb));
  ExpectPlainAnswers(Must(transaction->Read("t")));
}

INSTANTIATE_TEST_SUITE_P(, RandomGroupings,
                         testing::Combine(testing::Values(Layout::kColumnar, Layout::kRowwise),
                                          testing::Range(1, 4)));

TEST_P(Groupings, OfOneColumnComeFromItsIndex) {
  for (const Query& query :
       {CountWhere(Equals("brand", Value::String("BRAND 3"))),
        Grouped({{Of("brand"), Collation::kIgnoreCase}}, {{AggregateKind::kCountRows, {}}}),
        Grouped({}, {{AggregateKind::kAverage, Of("price")}})}) {
    const PartProfile work = WorkOf(query);
    EXPECT_EQ(work.plan, Plan::kIndexCounts);
    EXPECT_EQ(work.rows_examined, 0);
    EXPECT_LT(work.reads.counts.bytes, 1500);
  }
}

TEST_P(Groupings, LetDeletesAndPatchesOverrideTheIndex) {
  const Query query = CountWhere(Equals("brand", Value::String("NEW")));
  db_.Delete({Value::Int(5), Value::Int(kShopRows - 1)});
  for (const std::int64_t id : {7, 9, 9000})
    Must(db_.Write(winnow::Setting(Value::Int(id), 6, Value::String("new"))));
  db_.Delete({Value::Int(9)});
  EXPECT_EQ(Run(db_.View(), query).rows, std::vector<Row>{{Value::Int(2)}});
  const PartProfile work = WorkOf(Grouped({{Of("brand")}}, {{AggregateKind::kCountRows, {}}}));
  EXPECT_EQ(work.rows_examined, is_columnar() ? 3 : kShopRows);
  EXPECT_EQ(work.rows_matched, kShopRows - 3);
}

TEST_P(Groupings, FindARareValueByItsIndex) {
  const Row row = db_.Rows()[5000];
  for (const std::size_t column : {3, 7}) {
    const Query query = CountWhere(Equals(schema_.columns[column].name, row[column]));
    const PartProfile before = WorkOf(query);
    EXPECT_GT(before.rows_matched, 0);
    EXPECT_LT(before.reads.counts.bytes, 1500);
    Must(db_.Write(winnow::Setting(Value::Int(1), column, row[column])));
    EXPECT_EQ(WorkOf(query).rows_matched, before.rows_matched + 1);
  }
  // Only its block has to be read, although every block's zone holds it.
  Must(db_.Write(winnow::Setting(Value::Int(5000), 6, Value::String("brand 1x"))));
  db_.Delete({Value::Int(0)});
  db_.Optimize();
  Query query = Grouped({}, {{AggregateKind::kMin, Of("id")}});
  query.filter = Equals("brand", Value::String("Brand 1X"));
  EXPECT_LT(WorkOf(query).reads.counts.bytes, (is_columnar() ? 1.5 : 50) * kBlockRows);
}

TEST_P(Groupings, ReadOnlyTheColumnsThatTheyName) {
  const std::uint64_t bytes =
      WorkOf(Grouped({}, {{AggregateKind::kMax, Of("buyer")}})).reads.counts.bytes;
  EXPECT_EQ(bytes <= 4 * kShopRows, is_columnar());
  EXPECT_EQ(WorkOf(Grouped({}, {{AggregateKind::kCountRows, {}}})).reads.counts.bytes, 0);
}

TEST_P(Groupings, FailOnlyForRowsThatTheyKeep) {
  const Expression huge = Call("*", Of("size"), Value::Int(std::int64_t{1} << 61));
  const Expression is_small = Where(schema_, "size", Comparison::kLess, Value::Int(4));
  WorkOf(CountWhere(Must(build::And(build::List(is_small, huge)))));
  Query query = Grouped({{huge}}, {});
  const QueryContext context{db_.world().memory(), searchers_, stop_};
  EXPECT_TRUE(
      Fails(RunGrouped(db_.View(), query, context), ErrorCode::kInvalidInput, "integer overflow"));
  query.filter = is_small;
  WorkOf(query);
  query.grouping->aggregates = {{AggregateKind::kSum, huge}};
  EXPECT_TRUE(Fails(RunGrouped(db_.View(), query, context), ErrorCode::kInvalidInput,
                    "the sum does not fit"));
  query.grouping->aggregates = {{AggregateKind::kSum, Of("sku")}};
  EXPECT_TRUE(
      Fails(RunGrouped(db_.View(), query, context), ErrorCode::kInvalidInput, "cannot be summed"));
}

TEST_P(Groupings, CountTheirRowsBeforeTheLimit) {
  Query query = Grouped({{Of("buyer")}}, {{AggregateKind::kSum, Of("weight")}});
  const std::size_t groups = GroupPlainly(db_.View(), query).size();
  query.order = {{query.outputs[1], true}};
  for (const std::uint64_t limit : {0, 3, 2000}) {
    query.limit = limit;
    WorkOf(query);
    EXPECT_EQ(Run(db_.View(), query).matches, groups);
  }
}

INSTANTIATE_TEST_SUITE_P(, Groupings,
                         testing::Combine(testing::Values(Layout::kColumnar, Layout::kRowwise),
                                          testing::Values(1)));

}  // namespace
}  // namespace winnow
