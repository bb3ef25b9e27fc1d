#include <cmath>

#include "expr/build.h"
#include "support/test_store.h"
#include "support/test_table.h"

namespace winnow {
namespace {

constexpr std::size_t kVectorRows = 24'000;
constexpr std::size_t kDimension = 48;
constexpr std::size_t kV = 3;

// One segment, of which a third is deleted. `n` is random below 1000, and `x` follows the vector.
class FilteredKnn : public testing::Test {
 protected:
  FilteredKnn() {
    Column v = NewVectorColumn("v", kDimension);
    v.index->ef_construction = 40;
    db_.Create(NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt),
                          NewColumn("x", Type::kFloat), v}));
    Random random(1);
    std::vector<Row> rows;
    std::vector<Value> deleted;
    for (std::size_t id = 0; id < kVectorRows; ++id) {
      rows.push_back({Value::Int(static_cast<std::int64_t>(id)),
                      Value::Int(static_cast<std::int64_t>(random.Below(1000))),
                      Value::Float(vectors_[id][0]),
                      id % 50 == 0 ? Value() : Value::Vector(vectors_[id])});
      if (random.Below(3) == 0) deleted.push_back(rows.back()[0]);
    }
    db_.world().background().held = true;
    Must(db_.Put(rows));
    db_.Optimize();  // It must not need the threads that a busy machine starves.
    db_.world().background().held = false;
    db_.Delete(deleted);
    table_ = db_.View();
  }

  Answer Search(std::span<const float> vector, const std::optional<Expression>& filter,
                const SearchOptions& options) {
    Query query;
    query.filter = filter;
    query.knn = {{kV, {vector.begin(), vector.end()}, options}};
    query.outputs = {InputOf(table_.schema(), "id"), DistanceInput()};
    return Must(RunQuery(table_, query));
  }

  // From the rows that a plain scan finds with that filter.
  std::vector<Row> Truth(std::span<const float> vector, const Expression& filter, std::size_t k) {
    Query scan;
    scan.filter = filter;
    scan.outputs = {InputOf(table_.schema(), "id")};
    std::vector<Row> rows = Must(RunQuery(table_, scan)).rows;
    std::erase_if(rows, [](const Row& row) { return row[0].integer() % 50 == 0; });
    for (Row& row : rows) {
      const float* stored = vectors_[static_cast<std::size_t>(row[0].integer())].data();
      float distance = 0;
      DistanceFrom(Metric::kL2, vector).To({&stored, 1}, &distance);
      row.push_back(Value::Float(distance));
    }
    const std::span best = std::span(rows).first(std::min(k, rows.size()));
    std::partial_sort(rows.data(), best.data() + best.size(), rows.data() + rows.size(),
                      [](const Row& a, const Row& b) {
                        return std::pair(a[1].real(), a[0].integer()) <
                               std::pair(b[1].real(), b[0].integer());
                      });
    rows.resize(best.size());
    return rows;
  }

  // Expects good recall and exact search to be right, and returns the plans that were used.
  std::set<Plan> Check(const std::function<Expression(std::span<const float>)>& filter_for) {
    std::set<Plan> plans;
    std::size_t found = 0;
    std::size_t wanted = 0;
    for (std::size_t q = 0; q < queries_.rows(); ++q) {
      const Expression filter = filter_for(queries_[q]);
      const std::vector<Row> truth = Truth(queries_[q], filter, 10);
      EXPECT_EQ(Search(queries_[q], filter, Exactly(10)).rows, truth);
      const Answer answer = Search(queries_[q], filter, {});
      EXPECT_EQ(answer.rows.size(), truth.size());
      for (const Row& row : answer.rows) found += std::count(truth.begin(), truth.end(), row);
      wanted += truth.size();
      plans.insert(answer.profile[0].plan);
    }
    EXPECT_GE(found * 100, wanted * 97);
    return plans;
  }

  Expression Below(std::string_view column, Value value) const {
    return Where(table_.schema(), column, Comparison::kLess, std::move(value));
  }

  Vectors vectors_ = LowRank(kVectorRows + 15, kDimension, 6, 1);
  Vectors queries_ = vectors_.HoldOut(15);
  TestStore db_{{.merges = false}};
  TableView table_;
};

TEST_F(FilteredKnn, PlansByHowManyRowsMatchAndWhere) {
  const auto share = [&](std::int64_t thousandths) {
    return Check([&](auto) { return Below("n", Value::Int(thousandths)); });
  };
  EXPECT_EQ(share(0), std::set{Plan::kScanVectors});
  EXPECT_EQ(share(1), std::set{Plan::kScanVectors});
  EXPECT_EQ(share(10), std::set{Plan::kScanCodes});
  EXPECT_EQ(share(100), std::set{Plan::kScanCodes});
  EXPECT_EQ(share(700), std::set{Plan::kWalk});

  // Most rows match, but none that is near the query.
  const std::set<Plan> plans = Check([&](std::span<const float> query) {
    float reach = 0;
    for (const Neighbor& near : BruteForce(vectors_, Metric::kL2, query, 400)) {
      reach = std::max(reach, std::fabs(vectors_[static_cast<std::size_t>(near.id)][0] - query[0]));
    }
    const Expression above = Must(build::Not(Below("x", Value::Float(query[0] + reach))));
    return Must(build::Or(build::List(Below("x", Value::Float(query[0] - reach)), above)));
  });
  EXPECT_TRUE(plans.contains(Plan::kWalkThenScan));
}

TEST_F(FilteredKnn, GivesKRowsWheneverKMatchAndHonoursConditionsOnTheDistance) {
  const std::span<const float> query = queries_[0];
  const Expression half = Below("n", Value::Int(500));
  const std::vector<Row> truth = Truth(query, half, kVectorRows);
  for (const std::uint32_t k : {1, 300, 5000, 1'000'000}) {
    const SearchOptions least{.k = k, .ef = 1, .oversampling = 1};
    EXPECT_EQ(Search(query, half, least).rows.size(), std::min<std::size_t>(k, truth.size()));
  }
  const auto distance_is = [&](Comparison comparison, std::size_t rank) {
    const Expression bound =
        Must(build::Compare(comparison, DistanceInput(), Expression::Constant(truth[rank][1])));
    return Search(query, Must(build::And(build::List(half, bound))), Exactly(10)).rows;
  };
  EXPECT_EQ(distance_is(Comparison::kLess, 4), std::vector(truth.begin(), truth.begin() + 4));
  EXPECT_EQ(distance_is(Comparison::kGreaterEqual, 700),
            std::vector(truth.begin() + 700, truth.begin() + 710));

  // A walk tests only the rows that it needs to.
  EXPECT_LT(Search(query, Below("n", Value::Int(900)), {}).profile[0].rows_examined, 400);
}

TEST(FilteredCopies, OnlyTheMatchingRowsOfAVectorAreGivenInTheOrderOfTheirKeys) {
  TestStore db({.merges = false});
  db.Create(NewSchema(
      {NewColumn("id", Type::kString), NewColumn("n", Type::kInt), NewVectorColumn("v", 2)}));
  for (int part = 0; part < 3; ++part) {
    std::vector<Row> rows;
    for (int id = 999 - part; id >= 100; id -= 3) {
      rows.push_back({Value::String(std::to_string(id)), Value::Int(id),
                      Value::Vector(std::array{1.0F, 1.0F})});
    }
    Must(db.Put(rows));
    if (part < 2) db.Flush();
  }
  const TableView table = db.View();
  Query query;
  query.filter = Where(table.schema(), "n", Comparison::kGreater, Value::Int(800));
  query.knn = {{2, {0, 0}, {.k = 4}}};
  query.outputs = {InputOf(table.schema(), "n")};
  const std::vector<Row> expected = {
      {Value::Int(801)}, {Value::Int(802)}, {Value::Int(803)}, {Value::Int(804)}};
  EXPECT_EQ(Must(RunQuery(table, query)).rows, expected);
}

}  // namespace
}  // namespace winnow
