#include <cmath>

#include "support/test_table.h"

namespace winnow {
namespace {

class StoreTest : public testing::Test {
 protected:
  // The import must fail with `why`, and change nothing.
  void ExpectRefused(std::string_view table, const Vectors& rows, const IndexOptions& options,
                     std::string_view why) {
    const auto before = files_.AllContents();
    EXPECT_TRUE(Fails(ImportInto(*store_, table, rows, options), ErrorCode::kInvalidInput, why));
    EXPECT_TRUE(files_.AllContents() == before);
  }

  MemoryFileSystem files_;
  std::unique_ptr<Store> store_ = Must(Store::Open(files_, "db", {.segment_rows_max = 100}));
};

TEST_F(StoreTest, ASecondImportAddsASegmentAndContinuesTheIds) {
  const Vectors second = Gaussian(20, 4, 2);
  Must(ImportInto(*store_, "t", Gaussian(30, 4, 1), Indexed(Metric::kCosine)));
  const Snapshot before = Must(store_->TakeSnapshot("t"));
  store_.reset();
  store_ = Must(Store::Open(files_, "db", {}));
  const ImportedRows rows = Must(ImportInto(*store_, "t", second));
  EXPECT_EQ(rows.first_id, 30);
  EXPECT_EQ(rows.count, 20);
  EXPECT_EQ(before.segments.size(), 1);

  Knn knn(Must(store_->TakeSnapshot("t")));
  EXPECT_EQ(knn.table().segments.size(), 2);
  EXPECT_EQ(knn.table().schema.metric, Metric::kCosine);
  EXPECT_EQ(Must(knn.Search(second[5], {}))[0], (Neighbor{35, 0}));
}

TEST_F(StoreTest, AnEmptyImportMakesATableThatFindsNothing) {
  EXPECT_EQ(Must(ImportInto(*store_, "t", {3, {}})).count, 0);
  Knn knn(Must(store_->TakeSnapshot("t")));
  EXPECT_TRUE(Must(knn.Search(std::vector<float>(3), {})).empty());
  EXPECT_TRUE(Must(knn.Search(std::vector<float>(3), Exactly(1))).empty());
}

TEST_F(StoreTest, ABadValueAfterWholeSegmentsLoadsNothing) {
  Vectors rows = Gaussian(400, 2048, 1);
  rows[399][7] = NAN;
  ExpectRefused("t", rows, {}, "memory, row 399: value 7 is NaN");
  EXPECT_TRUE(Fails(store_->TakeSnapshot("t"), ErrorCode::kNotFound, "db has no table 't'"));
}

TEST_F(StoreTest, WhatContradictsATableOrALimitIsRefused) {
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

TEST_F(StoreTest, ATablesNameNeverBecomesAPath) {
  Must(ImportInto(*store_, "../up", Gaussian(5, 4, 1)));
  EXPECT_EQ(Must(store_->TakeSnapshot("../up")).segments.size(), 1);
  for (const auto& [path, bytes] : files_.AllContents()) EXPECT_EQ(path.find("up"), path.npos);
}

TEST_F(StoreTest, AWriterHasTheFolderAloneAndReadersShareIt) {
  EXPECT_TRUE(Fails(Store::Open(files_, "db/", {}), ErrorCode::kInUse, "db is in use"));
  EXPECT_TRUE(Fails(Store::Open(files_, "db", {.read_only = true}), ErrorCode::kInUse, "in use"));
  store_.reset();
  store_ = Must(Store::Open(files_, "db", {.read_only = true}));
  EXPECT_TRUE(Store::Open(files_, "db", {.read_only = true}));
  ExpectRefused("t", Gaussian(5, 4, 1), {}, "read-only");
}

TEST_F(StoreTest, ALostManifestDoesNotTurnSegmentsIntoGarbage) {
  Must(ImportInto(*store_, "t", Gaussian(5, 4, 1)));
  store_.reset();
  Must(files_.Remove("db/MANIFEST"));
  const auto before = files_.AllContents();
  EXPECT_TRUE(Fails(Store::Open(files_, "db", {}), ErrorCode::kDamaged, "no MANIFEST"));
  EXPECT_TRUE(files_.AllContents() == before);
}

TEST_F(StoreTest, LeavesOtherPeoplesFilesAlone) {
  store_.reset();
  Must(files_.Create("db/my.vectors"));
  store_ = Must(Store::Open(files_, "db", {}));
  EXPECT_TRUE(files_.Open("db/my.vectors"));
}

}  // namespace
}  // namespace winnow
