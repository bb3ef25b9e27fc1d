#include "vector/covariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "vector/dispatch.h"

namespace winnow {

double Covariance::SumSquares(MatrixView chunk, ThreadPool& pool) const {
  constexpr std::size_t kSummedRows = 48;
  const std::size_t dimension = sums_.rows();
  std::vector<double> sums(DivideUp(chunk.rows, kSummedRows));
  pool.ForEach(chunk.rows, kSummedRows, [&](ThreadPool::Chunk rows) {
    const float* values = chunk.values + rows.begin * dimension;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < (rows.end - rows.begin) * dimension; ++i) {
      sum += static_cast<double>(values[i]) * values[i];
    }
    sums[rows.begin / kSummedRows] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void Covariance::Transpose(MatrixView chunk, float scale, ThreadPool& pool) {
  constexpr std::size_t kTile = 16;
  const std::size_t dimension = sums_.rows();
  if (by_dimension_.columns() != chunk.rows) {
    by_dimension_ = {};  // So that the two never exist at once.
    by_dimension_ = Matrix(dimension, chunk.rows);
  }
  pool.ForEach(dimension, kTile, [&](ThreadPool::Chunk columns) {
    for (std::size_t first = 0; first < chunk.rows; first += kTile) {
      const std::size_t last = std::min(first + kTile, chunk.rows);
      for (std::size_t column = columns.begin; column < columns.end; ++column) {
        for (std::size_t row = first; row < last; ++row) {
          by_dimension_[column][row] = chunk.values[row * dimension + column] * scale;
        }
      }
    }
  });
}

void Covariance::Add(MatrixView chunk, ThreadPool& pool) {
  constexpr std::size_t kSummedBandRows = 24;
  const std::size_t dimension = sums_.rows();
  const double before = std::exchange(squares_, squares_ + SumSquares(chunk, pool));
  const auto kept = static_cast<float>(before / squares_);
  Transpose(chunk, static_cast<float>(1 / std::sqrt(squares_)), pool);
  // In bands, longest first.
  pool.ForEach(dimension, kSummedBandRows, [&](ThreadPool::Chunk band) {
    Matrix products(band.end - band.begin, dimension - band.begin);
    BestKernels().dot_table(by_dimension_.View(band.begin, band.end),
                            by_dimension_.View(band.begin, dimension), chunk.rows, products.data(),
                            products.columns());
    for (std::size_t i = 0; i < products.rows(); ++i) {
      float* sums = &sums_[band.begin + i][band.begin];
      for (const float product : products[i]) {
        *sums = *sums * kept + product;
        ++sums;
      }
    }
  });
}

Matrix Covariance::Finish() && {
  by_dimension_ = {};
  for (std::size_t i = 0; i < sums_.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) sums_[i][j] = sums_[j][i];
  }
  return std::move(sums_);
}

}  // namespace winnow
