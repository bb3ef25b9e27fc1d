#include <cmath>
#include <numeric>

#include "support/test_table.h"

namespace winnow {
namespace {

class Import : public testing::Test {
 protected:
  // The import must fail with `why`, and change nothing.
  void ExpectRefused(std::string_view table, const Vectors& rows, const IndexOptions& options,
                     std::string_view why) {
    const auto before = files_.AllContents();
    EXPECT_TRUE(Fails(ImportInto(*store_, table, rows, options), ErrorCode::kInvalidInput, why));
    EXPECT_TRUE(files_.AllContents() == before);
  }

  TestRuntime runtime_;
  MemoryFileSystem& files_ = runtime_.files();
  std::unique_ptr<Store> store_ =
      Must(Store::Open(runtime_.get(), "db", {.merges = false, .segment_rows_max = 100}));
};

TEST_F(Import, ASecondImportAddsASegmentAndContinuesTheIds) {
  const Vectors second = Gaussian(20, 4, 2);
  Must(ImportInto(*store_, "t", Gaussian(30, 4, 1), Indexed(Metric::kCosine)));
  const TableView before = Must(store_->Read("t"));
  store_.reset();
  store_ = Must(Store::Open(runtime_.get(), "db", {.merges = false}));
  const ImportedRows rows = Must(ImportInto(*store_, "t", second));
  EXPECT_EQ(rows.first_id, 30);
  EXPECT_EQ(rows.count, 20);
  EXPECT_EQ(before.parts.size(), 1);

  const auto knn = Must(NeighborSearch::Open(Must(store_->Read("t"))));
  EXPECT_EQ(knn->table().parts.size(), 2);
  EXPECT_EQ(knn->column().index->metric, Metric::kCosine);
  EXPECT_EQ(Must(knn->Search(second[5], {}))[0], (Neighbor{35, 0}));
}

TEST_F(Import, AppendedSegmentsTakeTheNextIdsOrLeaveNothing) {
  Must(ImportInto(*store_, "t", Gaussian(30, 4, 1)));
  bool fails = true;
  const auto make = [&](const Workshop& workshop, const Schema& schema,
                        std::int64_t first_id) -> Result<std::vector<Segment>> {
    const auto keys = [&](const Column&, std::uint32_t, std::uint32_t count, Batch& into) {
      into.Reset(Type::kInt, count);
      std::iota(into.integers.begin(), into.integers.end(), first_id);
      return Result<void>();
    };
    WINNOW_ASSIGN(Segment segment, WriteRows(workshop, schema, 7, keys));
    if (fails) return Fail(ErrorCode::kInvalidInput, "no more rows");
    return std::vector{std::move(segment)};
  };
  ThreadPool pool(1);
  const auto before = files_.AllContents();
  EXPECT_TRUE(Fails(store_->Append("u", pool, make), ErrorCode::kNotFound, "'u'"));
  EXPECT_TRUE(Fails(store_->Append("t", pool, make), ErrorCode::kInvalidInput, "no more rows"));
  EXPECT_TRUE(files_.AllContents() == before);

  fails = false;
  Must(store_->Append("t", pool, make));
  EXPECT_EQ(Must(store_->Read("t")).live_rows(), 37);
  EXPECT_EQ(Must(ImportInto(*store_, "t", Gaussian(1, 4, 2))).first_id, 37);
}

TEST_F(Import, AnEmptyImportMakesATableThatFindsNothing) {
  EXPECT_EQ(Must(ImportInto(*store_, "t", {3, {}})).count, 0);
  const auto knn = Must(NeighborSearch::Open(Must(store_->Read("t"))));
  EXPECT_TRUE(Must(knn->Search(std::vector<float>(3), {})).empty());
  EXPECT_TRUE(Must(knn->Search(std::vector<float>(3), Exactly(1))).empty());
}

TEST_F(Import, ABadValueAfterWholeSegmentsLoadsNothing) {
  Vectors rows = Gaussian(400, 2048, 1);
  rows[399][7] = NAN;
  ExpectRefused("t", rows, {}, "memory, row 399: value 7 is NaN");
  EXPECT_TRUE(Fails(store_->Read("t"), ErrorCode::kNotFound, "has no table 't'"));
}

TEST_F(Import, WhatContradictsATableOrALimitIsRefused) {
  const Vectors rows = Gaussian(5, 4, 1);
  Must(ImportInto(*store_, "t", rows));
  ExpectRefused("t", Gaussian(5, 3, 1), {}, "its dimension is 4, not 3");
  ExpectRefused("t", rows, Indexed(Metric::kCosine), "its metric is l2, not cosine");
  ExpectRefused("t", rows, Indexed(Metric::kL2, Quantization::k1Bit), "is auto, not 1bit");
  ExpectRefused("t", rows, {{}, {}, 8, {}}, "its m is 16, not 8");
  ExpectRefused("u", rows, {{}, {}, 129, {}}, "m is 129, and must be from 2 to 128");
  ExpectRefused("u", rows, {{}, {}, {}, 0}, "ef_construction is 0");
  ExpectRefused("u", Gaussian(1, 32769, 1), {}, "must be from 1 to 32768");
  ExpectRefused("", rows, {}, "1 to 64 bytes");
  ExpectRefused(std::string(65, 'a'), rows, {}, "1 to 64 bytes");
  ExpectRefused("a\nb", rows, {}, "'a\\x0ab' has a control character");
}

TEST_F(Import, ATablesNameNeverBecomesAPath) {
  Must(ImportInto(*store_, "../up", Gaussian(5, 4, 1)));
  EXPECT_EQ(Must(store_->Read("../up")).parts.size(), 1);
  for (const auto& [path, bytes] : files_.AllContents()) EXPECT_EQ(path.find("up"), path.npos);
}

TEST_F(Import, AWriterHasTheFolderAloneAndReadersShareIt) {
  EXPECT_TRUE(Fails(Store::Open(runtime_.get(), "db/", {}), ErrorCode::kInUse, "db is in use"));
  EXPECT_TRUE(
      Fails(Store::Open(runtime_.get(), "db", {.read_only = true}), ErrorCode::kInUse, "in use"));
  store_.reset();
  store_ = Must(Store::Open(runtime_.get(), "db", {.read_only = true}));
  EXPECT_TRUE(Store::Open(runtime_.get(), "db", {.read_only = true}));
  ExpectRefused("t", Gaussian(5, 4, 1), {}, "read-only");
}

TEST_F(Import, ALostManifestDoesNotTurnSegmentsIntoGarbage) {
  Must(ImportInto(*store_, "t", Gaussian(5, 4, 1)));
  store_.reset();
  Must(files_.Remove("db/MANIFEST"));
  const auto before = files_.AllContents();
  EXPECT_TRUE(Fails(Store::Open(runtime_.get(), "db", {}), ErrorCode::kDamaged, "no MANIFEST"));
  EXPECT_TRUE(files_.AllContents() == before);
}

TEST_F(Import, LeavesOtherPeoplesFilesAlone) {
  store_.reset();
  Must(files_.Create("db/my.vectors"));
  store_ = Must(Store::Open(runtime_.get(), "db", {}));
  EXPECT_TRUE(files_.Open("db/my.vectors"));
}

TEST(AnImport, CutsSegmentsThatItsBudgetCanBuild) {
  TestRuntime runtime(kMemoryBudgetMin);
  const auto store = Must(Store::Open(runtime.get(), "db", {.merges = false}));
  Must(ImportInto(*store, "t", Gaussian(5000, 4, 1), {{}, {}, 128, 8}));
  const TableView table = Must(store->Read("t"));
  EXPECT_EQ(table.live_rows(), 5000);
  EXPECT_EQ(table.parts.size(), 3);  // Half of the budget holds the edges of 2,400 rows.
}

TEST_F(Import, ItsSegmentFitsNoSchemaThatWouldMisreadIt) {
  Must(ImportInto(*store_, "t", Gaussian(30, 4, 1)));
  const TableView table = Must(store_->Read("t"));
  const auto fits = [&](const std::function<void(Schema&)>& change) {
    Schema schema = table.schema();
    change(schema);
    return table.parts[0].segment()->CheckFits(schema).has_value();
  };
  EXPECT_TRUE(fits([](Schema& schema) { schema.columns.pop_back(); }));
  EXPECT_TRUE(fits([](Schema& schema) { schema.columns[1].index->metric = Metric::kCosine; }));
  EXPECT_FALSE(fits([](Schema& schema) { schema.columns[0].type = Type::kString; }));
  EXPECT_FALSE(fits([](Schema& schema) { schema.columns[0].id = 7; }));
  EXPECT_FALSE(fits([](Schema& schema) { schema.columns[1].index->dimension = 5; }));
  EXPECT_FALSE(fits([](Schema& schema) { schema.columns[1].index.reset(); }));
  EXPECT_FALSE(fits([](Schema& schema) { schema.expiry = 1; }));
}

TEST_F(Import, LeavesTheDiskItsReserve) {
  files_.LimitBytes(StoreOptions().disk_reserve_bytes);
  const auto before = files_.AllContents();
  EXPECT_TRUE(Fails(ImportInto(*store_, "t", Gaussian(30, 4, 1)), ErrorCode::kNoRoom, "is full"));
  EXPECT_TRUE(files_.AllContents() == before);
}

}  // namespace
}  // namespace winnow
