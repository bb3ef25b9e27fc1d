#pragma once

#include <cstddef>

#include "base/thread_pool.h"
#include "vector/matrix.h"

namespace winnow {

// Of a sample that comes in chunks, so that it need never be in memory whole. The result has the
// same bits on any number of threads.
class Covariance {
 public:
  static constexpr std::size_t kChunkRows = 960;  // A good size.

  explicit Covariance(std::size_t dimension) : sums_(dimension, dimension) {}

  // About the most that this, a chunk, and then the axes that are kept take at once.
  static std::size_t BytesFor(std::size_t dimension) {
    return (dimension + 2 * kChunkRows) * dimension * sizeof(float);
  }

  // `chunk` has a centred vector in each row.
  void Add(MatrixView chunk, ThreadPool& pool);
  // Scaled to a trace of 1, unless the sample has no variance.
  Matrix Finish() &&;

 private:
  [[nodiscard]] double SumSquares(MatrixView chunk, ThreadPool& pool) const;
  void Transpose(MatrixView chunk, float scale, ThreadPool& pool);

  Matrix
      sums_;  // The upper triangle, divided by squares_ so that no product leaves a float's range.
  double squares_ = 1e-70;
  Matrix by_dimension_;  // The latest chunk, with a row for each dimension.
};

}  // namespace winnow
