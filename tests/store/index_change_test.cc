// Changing a vector index of a table that has rows.
#include <gmock/gmock.h>

#include "query/vector_gaps.h"
#include "support/test_store.h"
#include "support/test_table.h"

namespace winnow {
namespace {

class IndexChange : public testing::Test {
 protected:
  static constexpr std::uint32_t kDimension = 40;

  IndexChange() {
    Column vectors = NewVectorColumn("v", kDimension, Metric::kCosine);
    vectors.index->has_graph = false;
    db_.Create(NewSchema({NewColumn("id", Type::kInt), vectors}));
  }

  void Load(std::size_t count) {
    std::vector<Row> rows;
    for (; count > 0; --count, ++loaded_) {
      rows.push_back(
          {Value::Int(static_cast<std::int64_t>(loaded_)), Value::Vector(rows_[loaded_])});
    }
    Must(db_.Put(rows));
  }

  Result<void> Change(const std::function<void(VectorIndex&)>& change) {
    return db_.Write([&](Transaction& transaction) {
      return transaction.AlterTable("t", [&](TableDefinition& table) {
        change(*table.schema.columns[1].index);
        return Result<void>();
      });
    });
  }

  void Index(Metric metric, std::uint32_t m = 8, bool has_graph = true) {
    Must(Change([&](VectorIndex& index) {
      index = {kDimension, metric, index.quantization, m, 40, has_graph, index.generation + 1};
    }));
  }

  // Gives the work of a search that must find most of what a sort of every distance does.
  SearchWork ExpectAnswersUnder(Metric metric, std::size_t found_min) {
    const Vectors rows{kDimension, {rows_.values.data(), rows_[loaded_].data()}};
    const std::span<const float> query = rows_[rows_.rows() - 1];
    const std::unique_ptr<NeighborSearch> search = Must(NeighborSearch::Open(db_.View()));
    const std::vector<Neighbor> truth = BruteForce(rows, metric, query, 10);
    const auto is_true = [&](const Neighbor& row) { return std::ranges::count(truth, row) != 0; };
    EXPECT_GE(std::ranges::count_if(Must(search->Search(query, Nearest(10, 20))), is_true),
              found_min);
    return search->work();
  }

  // Of the table's one segment.
  [[nodiscard]] SegmentVectors Stored() const {
    const TableView view = db_.View();
    EXPECT_EQ(view.parts.size(), 1);
    return view.parts[0].segment()->vectors[0];
  }

  TestStore db_;
  Vectors rows_ = LowRank(5001, kDimension, 6, 1);
  std::size_t loaded_ = 0;
};

TEST_F(IndexChange, AGraphUnderTheSameMetricKeepsTheCodes) {
  Load(3000);
  db_.Optimize();
  const VectorFiles before = Stored().files;
  EXPECT_FALSE(before.graph);
  Index(Metric::kCosine);
  db_.Optimize();
  EXPECT_EQ(Stored().files.codes.number, before.codes.number);
  EXPECT_GT(ExpectAnswersUnder(Metric::kCosine, 9).nodes_expanded, 0);
}

TEST_F(IndexChange, AnotherMetricIsSearchedExactlyUntilItsCodesAreMade) {
  Load(3000);
  Index(Metric::kCosine);
  db_.Optimize();
  const VectorFiles before = Stored().files;
  db_.world().background().held = true;
  Index(Metric::kInnerProduct);
  EXPECT_EQ(ExpectAnswersUnder(Metric::kInnerProduct, 10).nodes_expanded, 0);
  EXPECT_EQ(db_.Status().unlinked_rows, 3000);

  db_.world().background().held = false;
  db_.Settle();
  db_.LosePowerAndOpen();
  EXPECT_EQ(Stored().codebook->metric(), Metric::kInnerProduct);
  EXPECT_EQ(Stored().files.vectors.number, before.vectors.number);
  EXPECT_GT(ExpectAnswersUnder(Metric::kInnerProduct, 9).nodes_expanded, 0);
}

TEST_F(IndexChange, TailsFollowTheMetric) {
  Load(3000);
  db_.Optimize();
  Load(500);
  db_.world().steady().held = true;
  Index(Metric::kL2);
  Load(500);
  ExpectAnswersUnder(Metric::kL2, 10);
  db_.world().steady().held = false;
  db_.Optimize();
  Load(500);
  EXPECT_EQ(db_.View().parts.back().part().tail_codes.at(0)->codebook()->metric(), Metric::kL2);
  ExpectAnswersUnder(Metric::kL2, 9);
}

TEST_F(IndexChange, AnOrderThatAChangeOvertakesEndsWithTheNewIndex) {
  for (int i = 0; i < 2; ++i) {
    Load(1500);
    db_.Flush();
  }
  db_.world().background().held = true;
  Index(Metric::kInnerProduct);
  std::optional<Result<void>> ended;
  db_->Optimize("t", 1, [&](const Result<void>& result) { ended = result; });
  db_.world().RunFor(std::chrono::seconds(1));
  Index(Metric::kL2, 5);
  db_.world().background().held = false;
  db_.world().RunUntil([&] { return ended.has_value(); });
  Must(*ended);
  EXPECT_EQ(Stored().codebook->metric(), Metric::kL2);
  EXPECT_EQ(Stored().graph->degree(), 10);
}

TEST_F(IndexChange, AMergeKeepsNoEdgesOfAnOlderGenerationAndAGraphCanGo) {
  Load(3000);
  Index(Metric::kCosine, 12);
  db_.Optimize();
  Load(100);
  Index(Metric::kCosine, 4);
  db_.Optimize();
  EXPECT_EQ(Stored().graph->degree(), 8);
  Index(Metric::kCosine, 4, false);
  EXPECT_EQ(ExpectAnswersUnder(Metric::kCosine, 9).nodes_expanded, 0);
  db_.Settle();
  EXPECT_EQ(Stored().graph, nullptr);
}

TEST_F(IndexChange, NeedsANewGenerationAndTheSameDimension) {
  EXPECT_TRUE(Fails(Change([](VectorIndex& index) { index.metric = Metric::kL2; }),
                    ErrorCode::kInvalidInput, "a KNN index cannot be"));
  EXPECT_TRUE(Fails(Change([](VectorIndex& index) { index = {.dimension = 3, .generation = 1}; }),
                    ErrorCode::kInvalidInput, "a KNN index cannot be"));
}

TEST_F(IndexChange, GapsAreKnownInTailsAndInSegmentsOfAnyGeneration) {
  const auto gaps = [&] {
    const TableView view = db_.View();
    const VectorGaps found = FindVectorGaps(view, view.schema().columns[1]);
    return std::pair(found.has_nulls, found.has_zeros);
  };
  Load(10);
  EXPECT_EQ(gaps(), std::pair(false, false));
  Must(db_.Put({{Value::Int(-1), Value::Vector(std::vector<float>(kDimension))}}));
  EXPECT_EQ(gaps(), std::pair(false, true));
  db_.Flush();
  Index(Metric::kL2);
  db_.Settle();
  db_.LosePowerAndOpen();
  EXPECT_EQ(gaps(), std::pair(false, true));
  db_.Delete({Value::Int(-1)});
  Must(db_.Put({{Value::Int(-2), Value()}}));
  db_.Optimize();
  EXPECT_EQ(gaps(), std::pair(true, false));
}

}  // namespace
}  // namespace winnow
