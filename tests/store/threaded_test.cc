#include <thread>

#include "query/mutation.h"
#include "support/test_runtime.h"
#include "support/test_store.h"
#include "support/vectors.h"

namespace winnow {
namespace {

constexpr std::int64_t kAccounts = 200;
constexpr std::size_t kDimension = 40;

// Moves 1 between two accounts, and gives one of them a new vector.
Result<void> Transfer(Transaction& transaction, std::uint64_t seed) {
  Random random(seed);
  WINNOW_ASSIGN(const Table table, transaction.OpenForWriting("t"));
  for (const std::int64_t change : {-1, 1}) {
    const Value key = Value::Int(static_cast<std::int64_t>(random.Below(kAccounts)));
    WINNOW_TRY(transaction.LockKey(table, key));
    WINNOW_ASSIGN(const TableView view, transaction.ReadNewest(table));
    const Row row = Must(view.ReadRow(Must(view.FindKey(key)).value()));
    std::vector<Assignment> values = {{1, Value::Int(row[1].integer() + change)}};
    if (change > 0) values.push_back({2, Value::Vector(Gaussian(1, kDimension, seed)[0])});
    WINNOW_TRY(transaction.Update(table, key, std::move(values)));
  }
  return {};
}

Result<void> Write(Store& store, const TestStore::Statement& statement) {
  const auto transaction = store.Begin();
  WINNOW_TRY(Await([&](Done done) {
    transaction->Run([&] { return statement(*transaction); }, std::move(done));
  }));
  return Await([&](Done done) { transaction->Commit(std::move(done)); });
}

void ExpectWhole(const TableView& table) {
  Query query = SelectAll(table.schema());
  query.knn = {{2, std::vector<float>(kDimension), {.k = 2 * kAccounts}}};
  std::int64_t total = 0;
  std::set<std::int64_t> ids;
  const Answer answer = Must(RunQuery(table, query));
  for (const Row& row : answer.rows) {
    ids.insert(row[0].integer());
    total += row[1].integer();
  }
  EXPECT_EQ(answer.rows.size(), kAccounts);
  EXPECT_EQ(ids.size(), kAccounts);
  EXPECT_EQ(total, 0);
}

TEST(ThreadedStore, EverySnapshotIsWholeWhileWritersAndMergesRun) {
  TestRuntime runtime;
  const StoreOptions options{
      .tail_bytes_max = 16'000, .graph_nodes_min = 50, .log_file_bytes = 20'000};
  auto store = Must(Store::Open(runtime.get(), "db", options));
  Must(Write(*store, [](Transaction& transaction) -> Result<void> {
    const Table table = Must(transaction.CreateTable(
        "t", NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt),
                        NewVectorColumn("v", kDimension, Metric::kL2, Quantization::k4Bit)})));
    for (std::int64_t id = 0; id < kAccounts; ++id) {
      const Value vector = Value::Vector(Gaussian(1, kDimension, id)[0]);
      Must(transaction.Insert(table, {Value::Int(id), Value::Int(0), vector}, IfKeyExists::kFail));
    }
    return {};
  }));
  {
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) ExpectWhole(Must(store->Read("t")));
    });
    std::array<std::jthread, 4> writers;
    for (std::size_t writer = 0; writer < writers.size(); ++writer) {
      writers[writer] = std::jthread([&, writer] {
        for (std::uint64_t seed = 1000 * writer; seed < 1000 * writer + 400; ++seed) {
          const Result<void> done =
              Write(*store, [&](Transaction& own) { return Transfer(own, seed); });
          EXPECT_TRUE(done || Fails(done, ErrorCode::kConflict, "deadlock"));
          if (seed % 150 == 0)
            Must(Await([&](Done end) { store->Optimize("t", 1, std::move(end)); }));
        }
      });
    }
  }
  EXPECT_GT(store->Status().merges, 2);
  store = nullptr;
  runtime.files().LosePower(nullptr);
  ExpectWhole(Must(Must(Store::Open(runtime.get(), "db", options))->Read("t")));
}

// Takes the first row that nobody has.
Result<void> Claim(Transaction& transaction, std::uint64_t& count) {
  WINNOW_ASSIGN(const Table table, transaction.OpenForWriting("t"));
  Query first;
  first.filter = Where(table->schema, "n", Comparison::kEqual, Value::Int(0));
  first.order = {{InputOf(table->schema, "id"), true}};
  first.limit = 1;
  KnnPool searchers;
  const StopSignal never;
  const auto same = [](const Column&, Value value) -> Result<Value> { return value; };
  WINNOW_ASSIGN(count,
                UpdateWhere(transaction, table, first, {{1, Expression::Constant(Value::Int(1))}},
                            same, {MemoryBudget(kMemoryBudgetMin), searchers, never}));
  return {};
}

TEST(ThreadedStore, AnUpdateWithALimitFindsAnotherRowIfItLosesOne) {
  TestRuntime runtime;
  const auto store = Must(Store::Open(runtime.get(), "db", {}));
  Must(Write(*store, [](Transaction& transaction) -> Result<void> {
    const Table table = Must(transaction.CreateTable(
        "t", NewSchema({NewColumn("id", Type::kInt), NewColumn("n", Type::kInt)})));
    for (std::int64_t id = 0; id < 4000; ++id) {
      Must(transaction.Insert(table, {Value::Int(id), Value::Int(0)}, IfKeyExists::kFail));
    }
    return {};
  }));
  std::array<std::jthread, 4> workers;
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int claims = 0; claims < 200; ++claims) {
        std::uint64_t count = 0;
        Must(Write(*store, [&](Transaction& own) { return Claim(own, count); }));
        ASSERT_EQ(count, 1);
      }
    });
  }
}

}  // namespace
}  // namespace winnow
