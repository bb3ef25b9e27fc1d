#include <gmock/gmock.h>

#include <cmath>

#include "support/test_table.h"
#include "vector/covariance.h"
#include "vector/principal_axes.h"

namespace winnow {
namespace {

using testing::HasSubstr;

TEST(Rotation, KeepsLengthsAndAnglesAndSpreadsASpike) {
  for (const std::size_t axes : {24, 48, 64, 240, 1584}) {
    const Rotation rotation(axes, 1);
    Vectors pair = Gaussian(2, axes, 1);
    pair[0][axes - 1] = 1000;
    const float length = SquaredNorm(pair[0]);
    const float dot = Dot(pair[0], pair[1]);
    rotation.Apply(pair[0]);
    rotation.Apply(pair[1]);
    EXPECT_NEAR(SquaredNorm(pair[0]), length, Rotation::kRounding * length);
    EXPECT_NEAR(Dot(pair[0], pair[1]), dot, 0.05);
    EXPECT_LT(*std::max_element(pair[0].begin(), pair[0].end()), 5000 / std::sqrt(axes));
  }
}

TEST(Quantize, ErrorFallsWithWidthAndIsReportedTruly) {
  constexpr std::size_t kDimension = 500;
  const Vectors row = Gaussian(1, kDimension, 1);
  for (const auto& [bits, share_max] : {std::pair{1U, 0.8}, {4U, 0.12}, {8U, 0.01}}) {
    const CodeLayout layout = CodeLayout::Holding(bits, kDimension);
    std::vector<std::byte> record(layout.record_bytes);
    const CodeFit fit = Quantize(layout, row[0], 7, record.data());
    double squares = 0;
    for (std::size_t axis = 0; axis < kDimension; ++axis) {
      const auto byte = std::to_integer<unsigned>(record[axis % layout.field_bytes()]);
      const unsigned field = (byte >> (axis / layout.field_bytes() * bits)) % (1U << bits);
      const float decoded =
          layout.Factors(record.data()).scale * (static_cast<float>(field) - layout.middle());
      squares += std::pow(decoded - row[0][axis], 2);
    }
    EXPECT_NEAR(fit.error, std::sqrt(squares), 1e-3 * fit.error);
    EXPECT_LT(fit.error, share_max * std::sqrt(SquaredNorm(row[0])));
    EXPECT_EQ(layout.Factors(record.data()).offset, 7);
  }
}

TEST(PrincipalAxes, FindTheSubspace) {
  const Vectors rows = LowRank(1000, 150, 20, 1);
  ThreadPool pool(1);
  Covariance covariance(rows.dimension);
  covariance.Add({rows.values.data(), 10}, pool);
  covariance.Add({&rows.values[10 * rows.dimension], 990}, pool);
  PrincipalAxes axes(std::move(covariance).Finish(), pool);
  EXPECT_LT(axes.VarianceShare(10), 0.75);
  EXPECT_GT(axes.VarianceShare(20), 0.985);
  EXPECT_NEAR(axes.VarianceShare(150), 1, 1e-3);
}

TEST(Codebook, ComesBackFromItsBytesAndRefusesAnyCut) {
  const TestTable table(LowRank(1200, 130, 8, 1));
  const ByteWriter stored = table.code_set().codebook->Serialize();
  const std::optional<Codebook> parsed = Codebook::Parse(stored.bytes());
  EXPECT_TRUE(parsed && std::ranges::equal(parsed->Serialize().bytes(), stored.bytes()));
  for (std::size_t size = 0; size < stored.bytes().size(); size += 1 + size / 8) {
    EXPECT_FALSE(Codebook::Parse(stored.bytes().first(size)));
  }
}

TEST(CodebookChoice, FollowsTheData) {
  EXPECT_EQ(TestTable(Gaussian(1500, 32, 1)).codes(), "floats");
  EXPECT_EQ(TestTable(Gaussian(900, 200, 1)).codes(), "floats");
  EXPECT_EQ(TestTable(Gaussian(1500, 64, 1)).codes(), "8-bit codes of every dimension");
  EXPECT_EQ(TestTable(Gaussian(1500, 170, 1)).codes(), "4-bit codes of every dimension");
  EXPECT_EQ(TestTable(LowRank(1500, 300, 30, 1)).codes(), "4-bit codes of 112 principal axes");
}

TEST(CodebookChoice, WidensWhenNeighborsAreTooCloseForFourBits) {
  EXPECT_THAT(TestTable(Clustered(1800, 128, 18, 0.1F, 1)).codes(), HasSubstr("8-bit"));
  EXPECT_EQ(TestTable(Clustered(1800, 128, 18, 0.001F, 1)).codes(), "floats");
}

TEST(CodebookChoice, ANamedWidthIsKeptWhateverTheData) {
  const Vectors rows = Gaussian(50, 5, 1);
  const auto codes = [&](Quantization named) {
    return TestTable(rows, Indexed(Metric::kL2, named)).codes();
  };
  EXPECT_EQ(codes(Quantization::k1Bit), "1-bit codes of every dimension");
  EXPECT_EQ(codes(Quantization::k4Bit), "4-bit codes of every dimension");
  EXPECT_EQ(codes(Quantization::k8Bit), "8-bit codes of every dimension");
  EXPECT_EQ(codes(Quantization::kNone), "floats");
}

TEST(CodebookChoice, IsKeptForLikeRowsAndLearnedAgainAfterDrift) {
  Vectors rows = LowRank(2400, 200, 20, 1);
  const Vectors like = rows.HoldOut(1200);
  Vectors drifted = LowRank(1230, 200, 20, 2);
  const Vectors queries = drifted.HoldOut(30);
  TestTable table(rows);
  table.Import(like);
  table.Import(drifted);
  EXPECT_EQ(table.code_set(1).codebook, table.code_set(0).codebook);
  EXPECT_NE(table.code_set(2).codebook, table.code_set(0).codebook);
  EXPECT_GE(table.Recall(queries), 0.98);
}

}  // namespace
}  // namespace winnow
