#include "vector/principal_axes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "vector/dispatch.h"
#include "vector/distance.h"

namespace winnow {
namespace {

constexpr std::size_t kBlockAxes = 48;
constexpr int kIterations = 5;
constexpr std::size_t kBandRows = 48;

// Takes from `vector` its components along the orthonormal rows of `axes`.
void RemoveComponents(MatrixView axes, std::span<float> vector) {
  const std::size_t dimension = vector.size();
  std::vector<const float*> rows(axes.rows);
  for (std::size_t i = 0; i < axes.rows; ++i) rows[i] = axes.values + i * dimension;
  std::vector<float> along(axes.rows);
  BestKernels().dot(vector.data(), rows.data(), rows.size(), dimension, along.data());
  for (std::size_t i = 0; i < axes.rows; ++i) {
    const float* axis = rows[i];
    const float length = along[i];
    for (std::size_t d = 0; d < dimension; ++d) vector[d] -= length * axis[d];
  }
}

}  // namespace

PrincipalAxes::PrincipalAxes(Matrix covariance, ThreadPool& pool)
    : pool_(pool),
      covariance_(std::move(covariance)),
      axes_(covariance_.rows(), covariance_.rows()) {}

double PrincipalAxes::VarianceShare(std::size_t count) {
  Find(count);
  return std::accumulate(shares_.data(), shares_.data() + count, 0.0);
}

Matrix PrincipalAxes::First(std::size_t count) {
  Find(count);
  Matrix first(count, axes_.columns());
  std::copy_n(axes_.data(), first.size(), first.data());
  return first;
}

void PrincipalAxes::Find(std::size_t count) {
  while (shares_.size() < count) FindBlock();
}

// What one block fails to catch in its few iterations is left for the next, so only the last block
// that is kept needs to have converged, and there neighbouring axes hold nearly equal variance.
void PrincipalAxes::FindBlock() {
  const std::size_t dimension = axes_.columns();
  Matrix block(std::min(kBlockAxes, dimension - shares_.size()), dimension);
  Matrix product(block.rows(), dimension);
  const auto multiply = [&] {
    pool_.ForEach(dimension, kBandRows, [&](ThreadPool::Chunk band) {
      BestKernels().dot_table(block.View(), covariance_.View(band.begin, band.end), dimension,
                              product.data() + band.begin, dimension);
    });
  };
  for (float& value : std::span(block.data(), block.size())) {
    value = static_cast<float>(random_.Uniform() - 0.5);
  }
  RemoveFoundAxes(block);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    multiply();
    // A multiple of the identity moves no axis, and keeps the block from vanishing where the
    // sample has no variance left.
    constexpr float kShift = 1e-6F;
    for (std::size_t i = 0; i < block.size(); ++i) {
      block.data()[i] = product.data()[i] + kShift * block.data()[i];
    }
    Orthonormalize(block);
  }
  Orthonormalize(block);  // Gram-Schmidt needs a second pass to be accurate.

  multiply();
  std::copy_n(block.data(), block.size(), axes_[shares_.size()].data());
  for (std::size_t i = 0; i < block.rows(); ++i) shares_.push_back(Dot(block[i], product[i]));
}

void PrincipalAxes::RemoveFoundAxes(Matrix& block) {
  pool_.ForEach(block.rows(), 4, [&](ThreadPool::Chunk rows) {
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      RemoveComponents(axes_.View(0, shares_.size()), block[i]);
    }
  });
}

void PrincipalAxes::Orthonormalize(Matrix& block) {
  RemoveFoundAxes(block);
  for (std::size_t i = 0; i < block.rows(); ++i) {
    RemoveComponents(block.View(0, i), block[i]);
    const float scale = 1 / std::sqrt(std::max(SquaredNorm(block[i]), 1e-36F));
    for (float& value : block[i]) value *= scale;
  }
}

}  // namespace winnow
