#pragma once

#include <cstddef>
#include <vector>

#include "base/random.h"
#include "base/thread_pool.h"
#include "vector/matrix.h"

namespace winnow {

// Orthonormal axes that hold as much of a sample's variance as they can, strongest first.
//
// They are found a block at a time by subspace iteration, only as far as they are asked for. That
// is all matrix products, so it runs on every core, where a full eigendecomposition would be
// serial and find far more axes than a projection keeps.
class PrincipalAxes {
 public:
  // `covariance` is from Covariance::Finish(). `pool` must outlive this object.
  PrincipalAxes(Matrix covariance, ThreadPool& pool);

  // The share of the variance that the first `count` axes hold; `count` is at most the dimension.
  double VarianceShare(std::size_t count);
  Matrix First(std::size_t count);

 private:
  void Find(std::size_t count);
  void FindBlock();
  void Orthonormalize(Matrix& block);
  void RemoveFoundAxes(Matrix& block);

  ThreadPool& pool_;
  Random random_{1};
  Matrix covariance_;           // Scaled to a trace of 1.
  Matrix axes_;                 // In rows; only the first shares_.size() are set.
  std::vector<double> shares_;  // Of each axis.
};

}  // namespace winnow
