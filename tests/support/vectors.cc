#include "support/vectors.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace winnow {

Vectors Vectors::HoldOut(std::size_t count) {
  Vectors last{dimension, {}};
  last.Append(std::span(values).last(count * dimension));
  values.resize(values.size() - count * dimension);
  return last;
}

void Vectors::Scale(std::size_t row, float factor) {
  for (float& value : (*this)[row]) value *= factor;
}

float Normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.Uniform()));
  return static_cast<float>(radius * std::cos(2 * std::numbers::pi * random.Uniform()));
}

Vectors Gaussian(std::size_t rows, std::size_t dimension, std::uint64_t seed) {
  Random random(seed);
  Vectors vectors{dimension, std::vector<float>(rows * dimension)};
  for (float& value : vectors.values) value = Normal(random);
  return vectors;
}

Vectors LowRank(std::size_t rows, std::size_t dimension, std::size_t rank, std::uint64_t seed) {
  const Vectors axes = Gaussian(rank, dimension, seed + 1000);
  Vectors vectors = Gaussian(rows, dimension, seed);
  Random random(seed + 2000);
  for (std::size_t row = 0; row < rows; ++row) {
    vectors.Scale(row, 0.1F);
    float* vector = vectors[row].data();
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const float weight = Normal(random) / std::sqrt(static_cast<float>(rank));
      const float* along = axes[axis].data();
      for (std::size_t d = 0; d < dimension; ++d) vector[d] += weight * along[d];
    }
  }
  return vectors;
}

Vectors Clustered(std::size_t rows, std::size_t dimension, std::size_t clusters, float spread,
                  std::uint64_t seed) {
  const Vectors centres = Gaussian(clusters, dimension, seed + 1000);
  Vectors vectors = Gaussian(rows, dimension, seed);
  Random random(seed + 2000);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<const float> centre = centres[random.Below(clusters)];
    for (std::size_t d = 0; d < dimension; ++d)
      vectors[row][d] = centre[d] + spread * vectors[row][d];
  }
  return vectors;
}

Result<std::size_t> MemorySource::Read(std::span<float> values) {
  const std::size_t rows = std::min(values.size(), left_.size()) / dimension_;
  std::copy_n(left_.begin(), rows * dimension_, values.begin());
  left_ = left_.subspan(rows * dimension_);
  return rows;
}

}  // namespace winnow
