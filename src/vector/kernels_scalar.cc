// Each kernel as its definition reads, sharing no code with the SIMD ones.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/bytes.h"
#include "vector/kernels.h"

namespace winnow {
namespace {

template <bool kOfDifference>
float Sum(const float* a, const float* b, std::size_t dimension) {
  std::array<float, 8> lane{};
  for (std::size_t i = 0; i < dimension; ++i) {
    const float difference = a[i] - b[i];
    lane[i % 8] = kOfDifference ? std::fma(difference, difference, lane[i % 8])
                                : std::fma(a[i], b[i], lane[i % 8]);
  }
  return ((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7]));
}

template <bool kOfDifference>
void SumRows(const float* query, const float* const* rows, std::size_t count, std::size_t dimension,
             float* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = Sum<kOfDifference>(query, rows[i], dimension);
}

void DotAndNorm(const float* query, const float* const* rows, std::size_t count,
                std::size_t dimension, float* dots, float* squared_norms) {
  for (std::size_t i = 0; i < count; ++i) {
    dots[i] = Sum<false>(query, rows[i], dimension);
    squared_norms[i] = Sum<false>(rows[i], rows[i], dimension);
  }
}

void DotTable(MatrixView a, MatrixView b, std::size_t dimension, float* out,
              std::size_t out_stride) {
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < b.rows; ++j) {
      out[i * out_stride + j] =
          Sum<false>(a.values + i * dimension, b.values + j * dimension, dimension);
    }
  }
}

void InsertSorted(const double* fresh, std::size_t count, double* sorted, std::size_t size) {
  for (const double value : std::span(fresh, count)) {
    double* place = std::upper_bound(sorted, sorted + size, value);
    if (place == sorted + size) continue;
    std::copy_backward(place, sorted + size - 1, sorted + size);
    *place = value;
  }
}

int UnpackFourBit(const std::byte* record, std::size_t record_bytes, std::int8_t* weights) {
  int sum = 0;
  for (std::size_t field = 0; field < 2; ++field) {
    for (std::size_t i = 0; i < record_bytes; ++i) {
      const int value = (std::to_integer<int>(record[i]) >> (4 * field)) % 16;
      const int weight = i < record_bytes - sizeof(RecordFactors) ? 2 * value - 15 : 0;
      weights[field * record_bytes + i] = static_cast<std::int8_t>(weight);
      sum += weight;
    }
  }
  return sum;
}

template <unsigned kBits>
float Score(const CodeWeights& query, const std::byte* record) {
  const std::size_t field_bytes = query.record_bytes - sizeof(RecordFactors);
  std::int64_t sum = 0;
  for (std::size_t field = 0; field < 8 / kBits; ++field) {
    for (std::size_t i = 0; i < field_bytes; ++i) {
      const std::int64_t value =
          (std::to_integer<int>(record[i]) >> (field * kBits)) % (1 << kBits);
      if constexpr (kBits == 8) {
        const auto* weights = static_cast<const std::int16_t*>(query.weights);
        sum += value * weights[(i % 2) * (query.record_bytes / 2) + i / 2];
      } else {
        const auto* weights = static_cast<const std::int8_t*>(query.weights);
        sum += value * weights[field * query.record_bytes + i];
      }
    }
  }
  const auto factors = LoadUnaligned<RecordFactors>(record + field_bytes);
  return std::fma(query.step * factors.scale, static_cast<float>(sum) - query.bias,
                  query.offset_weight * factors.offset);
}

template <unsigned kBits>
void ScoreListed(const CodeWeights& query, const std::byte* records, RecordList list,
                 float* scores) {
  for (std::size_t i = 0; i < list.count; ++i) {
    scores[i] = Score<kBits>(query, records + list.numbers[i] * query.record_bytes);
  }
}

template <unsigned kBits>
void ScoreRun(const CodeWeights& query, const std::byte* records, std::size_t count,
              float* scores) {
  for (std::size_t i = 0; i < count; ++i) {
    scores[i] = Score<kBits>(query, records + i * query.record_bytes);
  }
}

template <unsigned kBits>
void ScoreTable(const CodeWeights* const* queries, const std::byte* records,
                const std::uint32_t* numbers, std::size_t count, float* scores) {
  for (std::size_t row = 0; row < kTableRows; ++row) {
    ScoreListed<kBits>(*queries[row], records, {numbers, count, count}, scores + row * count);
  }
}

}  // namespace

const Kernels& ScalarKernels() {
  static constexpr Kernels kTable{
      .name = "scalar",
      .squared_l2 = SumRows<true>,
      .dot = SumRows<false>,
      .dot_and_norm = DotAndNorm,
      .dot_table = DotTable,
      .insert_sorted = InsertSorted,
      .unpack_four_bit = UnpackFourBit,
      .one_bit = {ScoreListed<1>, ScoreRun<1>, ScoreTable<1>},
      .four_bit = {ScoreListed<4>, ScoreRun<4>, ScoreTable<4>},
      .seven_bit = {ScoreListed<7>, ScoreRun<7>, ScoreTable<7>},
      .eight_bit = {ScoreListed<8>, ScoreRun<8>, ScoreTable<8>},
  };
  return kTable;
}

}  // namespace winnow
