#include "vector/projection.h"

#include <cmath>
#include <vector>

#include "vector/dispatch.h"
#include "vector/distance.h"
#include "vector/rotation.h"

namespace winnow {
namespace {

// The Frobenius norm of M M' - I, which bounds the 2-norm.
double MeasureSkew(const Matrix& matrix, ThreadPool& pool) {
  std::vector<double> squares(matrix.rows());
  pool.ForEach(matrix.rows(), 4, [&](ThreadPool::Chunk rows) {
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      const float* a = matrix[i].data();
      for (std::size_t j = 0; j <= i; ++j) {
        const float* b = matrix[j].data();
        double dot = 0;
#pragma omp simd reduction(+ : dot)
        for (std::size_t d = 0; d < matrix.columns(); ++d) dot += static_cast<double>(a[d]) * b[d];
        squares[i] += i == j ? (dot - 1) * (dot - 1) : 2 * dot * dot;
      }
    }
  });
  double total = 0;
  for (const double part : squares) total += part;
  return std::sqrt(total);
}

}  // namespace

std::optional<Projection> Projection::Mixing(const Matrix& principal, ThreadPool& pool) {
  const std::size_t axes = principal.rows();
  const Rotation rotation(axes, 1);
  Matrix mixed(axes, principal.columns());
  pool.ForEach(mixed.columns(), 64, [&](ThreadPool::Chunk columns) {
    std::vector<float> column(axes);
    for (std::size_t d = columns.begin; d < columns.end; ++d) {
      for (std::size_t axis = 0; axis < axes; ++axis) column[axis] = principal[axis][d];
      rotation.Apply(column);
      for (std::size_t axis = 0; axis < axes; ++axis) mixed[axis][d] = column[axis];
    }
  });
  constexpr double kSkewMax = 1e-3;
  const double skew = MeasureSkew(mixed, pool);
  if (!(skew < kSkewMax)) return std::nullopt;
  return Projection(std::move(mixed), static_cast<float>(skew));
}

Projection::Projection(Matrix matrix, float skew) : matrix_(std::move(matrix)), skew_(skew) {
  // The codes' own error is about 0.1, so one of this size adds little to it.
  constexpr double kRoughErrorMax = 0.07;
  if (MakeRough(4) > kRoughErrorMax) MakeRough(7);
}

// A row's error points anywhere, so a unit vector meets 1 / dimension of its square.
double Projection::MakeRough(std::uint32_t bits) {
  rough_layout_ = CodeLayout::Holding(bits, matrix_.columns());
  rough_ = Buffer<std::byte>(matrix_.rows() * rough_layout_.record_bytes);
  double squares = 0;
  for (std::size_t row = 0; row < matrix_.rows(); ++row) {
    std::byte* record = &rough_[row * rough_layout_.record_bytes];
    const double error = Quantize(rough_layout_, matrix_[row], 0, record).error;
    squares += error * error;
  }
  return std::sqrt(squares / static_cast<double>(matrix_.columns()));
}

float Projection::rounding() const {
  return skew_ + SumRounding(matrix_.columns()) * std::sqrt(static_cast<float>(matrix_.rows()));
}

void Projection::Apply(MatrixView vectors, float* projected) const {
  BestKernels().dot_table(vectors, matrix_.View(), matrix_.columns(), projected, matrix_.rows());
}

// Between two queries, a search pushes the oldest part of the matrix out of the core's cache. So
// each starts at the end where the last one stopped.
void Projection::ApplyRoughly(std::span<const float> vector, Scratch& scratch,
                              float* projected) const {
  constexpr std::size_t kBlockRows = 16 * kScoreGroup;
  scratch.weights.Set(rough_layout_, vector, 1, 0);
  scratch.goes_backwards = !scratch.goes_backwards;
  const std::size_t blocks = DivideUp(matrix_.rows(), kBlockRows);
  for (std::size_t i = 0; i < blocks; ++i) {
    const std::size_t first = (scratch.goes_backwards ? blocks - 1 - i : i) * kBlockRows;
    rough_layout_.kernels().score_run(
        scratch.weights.get(), &rough_[first * rough_layout_.record_bytes],
        std::min(kBlockRows, matrix_.rows() - first), projected + first);
  }
}

}  // namespace winnow
