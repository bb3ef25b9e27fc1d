// Every kernel that this processor can run, against its scalar twin: the same bits, at any length.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/vectors.h"
#include "vector/code_layout.h"
#include "vector/dispatch.h"

namespace winnow {
namespace {

using Floats = std::vector<float>;

std::vector<std::size_t> Dimensions() {
  std::vector<std::size_t> dimensions = {63, 65, 127, 383, 784, 1023, 1537};
  for (std::size_t dimension = 1; dimension <= 33; ++dimension) dimensions.push_back(dimension);
  return dimensions;
}

std::vector<const float*> Pointers(const Vectors& vectors) {
  std::vector<const float*> rows(vectors.rows());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = vectors[i].data();
  return rows;
}

// Squared distances, dot products, dot products again, and squared norms. No array has slack, so
// the address sanitizer sees a kernel that strays.
std::array<Floats, 4> FloatSums(const Kernels& kernels, const Vectors& query, const Vectors& rows) {
  const std::vector<const float*> at = Pointers(rows);
  std::array<Floats, 4> sums;
  sums.fill(Floats(at.size()));
  const float* q = query.values.data();
  kernels.squared_l2(q, at.data(), at.size(), rows.dimension, sums[0].data());
  kernels.dot(q, at.data(), at.size(), rows.dimension, sums[1].data());
  kernels.dot_and_norm(q, at.data(), at.size(), rows.dimension, sums[2].data(), sums[3].data());
  return sums;
}

TEST(Kernels, TheScalarTwinAgreesWithDoubles) {
  for (const std::size_t dimension : Dimensions()) {
    const Vectors query = Gaussian(1, dimension, 1);
    const Vectors row = Gaussian(1, dimension, 2);
    std::array<double, 4> expected{};
    for (std::size_t d = 0; d < dimension; ++d) {
      const double q = query.values[d];
      const double x = row.values[d];
      expected = {expected[0] + (q - x) * (q - x), expected[1] + q * x, expected[2] + q * x,
                  expected[3] + x * x};
    }
    const std::array<Floats, 4> sums = FloatSums(ScalarKernels(), query, row);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      EXPECT_NEAR(sums[i][0], expected[i], 2e-6 * static_cast<double>(dimension));
    }
  }
}

TEST(Kernels, FloatSumsMatchInAnyBatch) {
  for (const Kernels* kernels : SupportedKernels()) {
    for (const std::size_t dimension : Dimensions()) {
      for (const std::size_t count : {0, 1, 3, 4, 5, 8, 9, 12, 13, 16, 17, 29}) {
        const Vectors query = Gaussian(1, dimension, 1);
        const Vectors rows = Gaussian(count, dimension, 2);
        ASSERT_EQ(FloatSums(*kernels, query, rows), FloatSums(ScalarKernels(), query, rows))
            << kernels->name << ", dimension " << dimension;
      }
    }
  }
}

TEST(Kernels, MatrixProductsMatch) {
  for (const std::size_t dimension : Dimensions()) {
    for (const std::size_t rows : {1, 2, 3, 4, 6, 7, 70}) {
      const Vectors a = Gaussian(rows, dimension, 1);
      const Vectors b = Gaussian(rows % 7 + 3, dimension, 2);
      const auto product = [&](const Kernels& kernels) {
        Floats out(rows * (b.rows() + 1), -1);
        kernels.dot_table({a.values.data(), rows}, {b.values.data(), b.rows()}, dimension,
                          out.data(), b.rows() + 1);
        return out;
      };
      const Floats expected = product(ScalarKernels());
      for (const Kernels* kernels : SupportedKernels()) {
        ASSERT_EQ(product(*kernels), expected) << kernels->name << ", dimension " << dimension;
      }
    }
  }
}

TEST(Kernels, SortedInsertionsMatchASort) {
  Random random(1);
  for (const Kernels* kernels : SupportedKernels()) {
    for (std::size_t size = kSortGroup; size < 100; size += kSortGroup) {
      std::vector<double> all(size + random.Below(12));
      for (double& value : all) value = std::round(20 * Normal(random)) + 0.5;
      std::vector<double> sorted(all.data(), all.data() + size);
      std::sort(sorted.begin(), sorted.end());
      kernels->insert_sorted(all.data() + size, all.size() - size, sorted.data(), size);
      std::sort(all.begin(), all.end());
      all.resize(size);
      ASSERT_EQ(sorted, all) << kernels->name;
    }
  }
}

void ExpectCodeScoresMatch(CodeLayout layout, const Weights& weights, Bytes records) {
  const std::size_t count = records.size() / layout.record_bytes;
  std::vector<std::uint32_t> numbers(count + 3);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = static_cast<std::uint32_t>(i * 5 % count);
  }
  const auto scores = [&](const Kernels& table) {
    std::array<Floats, 2> both;
    both.fill(Floats(RoundUp(count, kScoreGroup)));
    const CodeKernels& kernels = layout.kernels(table);
    kernels.score_run(weights.get(), records.data(), count, both[0].data());
    kernels.score_listed(weights.get(), records.data(), {numbers.data(), count, numbers.size()},
                         both[1].data());
    for (Floats& out : both) out.resize(count);
    return both;
  };
  const auto expected = scores(ScalarKernels());
  for (const Kernels* kernels : SupportedKernels()) {
    ASSERT_EQ(scores(*kernels), expected)
        << kernels->name << ", " << layout.bits << " bits, " << layout.record_bytes << " bytes";
  }
}

TEST(Kernels, CodeScoresMatch) {
  for (const std::uint32_t bits : {1, 4, 7, 8}) {
    for (const std::size_t dimension : Dimensions()) {
      const CodeLayout layout = CodeLayout::Holding(bits, dimension);
      const Vectors rows = Gaussian(1 + dimension % 13, dimension, 1);
      std::vector<std::byte> records(rows.rows() * layout.record_bytes);
      for (std::size_t i = 0; i < rows.rows(); ++i) {
        Quantize(layout, rows[i], rows[i][0], &records[i * layout.record_bytes]);
      }
      Weights weights;
      weights.Set(layout, Gaussian(1, dimension, 2).values, -2, 0.5);
      ExpectCodeScoresMatch(layout, weights, records);
    }
  }
}

TEST(Kernels, TablesOfRecordsAgainstRecordsMatch) {
  const std::array<std::uint32_t, 2 * kScoreGroup> numbers = {4, 0, 3, 3, 1, 5, 2, 5};
  for (const std::uint32_t bits : {1, 4, 8}) {
    for (const std::size_t dimension : Dimensions()) {
      const CodeLayout layout = CodeLayout::Holding(bits, dimension);
      const Vectors rows = Gaussian(6, dimension, 1);
      std::vector<std::byte> records(rows.rows() * layout.record_bytes);
      for (std::size_t i = 0; i < rows.rows(); ++i) {
        Quantize(layout, rows[i], rows[i][0], &records[i * layout.record_bytes]);
      }
      std::array<Weights, kTableRows> weights;
      std::array<const CodeWeights*, kTableRows> queries{};
      for (std::size_t i = 0; i < kTableRows; ++i) {
        weights[i].SetDecoded(layout, &records[i * layout.record_bytes], -2, 1);
        queries[i] = &weights[i].get();
      }
      const auto table = [&](const Kernels& kernels) {
        Floats scores(kTableRows * numbers.size());
        layout.kernels(kernels).score_table(queries.data(), records.data(), numbers.data(),
                                            numbers.size(), scores.data());
        return scores;
      };
      for (const Kernels* kernels : SupportedKernels()) {
        ASSERT_EQ(table(*kernels), table(ScalarKernels()))
            << kernels->name << ", " << bits << " bits, dimension " << dimension;
      }
    }
  }
}

TEST(Kernels, UnpackedRecordsMatch) {
  Random random(1);
  for (std::size_t bytes = kRecordUnitBytes; bytes < 400; bytes += kRecordUnitBytes) {
    std::vector<std::byte> record(bytes);
    for (std::byte& byte : record) byte = static_cast<std::byte>(random.Next());
    const auto unpacked = [&](const Kernels& kernels) {
      std::vector<std::int8_t> weights(2 * bytes, 99);
      const int sum = kernels.unpack_four_bit(record.data(), bytes, weights.data());
      return std::pair(sum, weights);
    };
    for (const Kernels* kernels : SupportedKernels()) {
      ASSERT_EQ(unpacked(*kernels), unpacked(ScalarKernels())) << kernels->name << ", " << bytes;
    }
  }
}

// The scalar twin sums in 64 bits.
TEST(Kernels, TheLargestFieldsAndWeightsDoNotOverflow) {
  constexpr std::size_t kDimension = 32768;
  for (const std::uint32_t bits : {1, 4, 7, 8}) {
    const CodeLayout layout = CodeLayout::Holding(bits, kDimension);
    std::vector<std::byte> record(layout.record_bytes, std::byte(bits == 7 ? 0x7f : 0xff));
    const RecordFactors factors{1, 0};
    std::memcpy(&record[layout.field_bytes()], &factors, sizeof factors);
    Weights weights;
    for (const float value : {1.0F, -1.0F}) {
      weights.Set(layout, Floats(kDimension, value), 1, 0);
      ExpectCodeScoresMatch(layout, weights, record);
    }
    if (bits == 7) continue;
    weights.SetDecoded(layout, record.data(), 1, 0);
    ExpectCodeScoresMatch(layout, weights, record);
    Floats score(kScoreGroup);
    layout.kernels().score_run(weights.get(), record.data(), 1, score.data());
    const float expected = layout.middle() * layout.middle() * static_cast<float>(layout.axes());
    EXPECT_NEAR(score[0], expected, 1e-5 * expected) << bits;
  }
}

TEST(Kernels, ThisProcessorGetsItsSimdPath) {
#if defined(__x86_64__)
  const bool has_simd = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  const bool has_simd = true;
#endif
  EXPECT_EQ(&BestKernels() != &ScalarKernels(), has_simd);
}

}  // namespace
}  // namespace winnow
