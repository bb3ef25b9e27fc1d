// Exact distances between float vectors, and the limits that keep them finite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/result.h"
#include "vector/kernels.h"
#include "winnow/options.h"

namespace winnow {

inline constexpr std::size_t kDimensionMax = 32768;
// Sums of squares of such values, over kDimensionMax of them, still fit a float.
inline constexpr float kMagnitudeMax = 1e15F;

// Fails, naming the limit, unless it is from 1 to kDimensionMax.
Result<void> CheckDimension(std::uint64_t dimension);
// Fails on the first value that is NaN, infinite or beyond kMagnitudeMax, naming its position.
Result<void> CheckValues(std::span<const float> vector);

float Dot(std::span<const float> a, std::span<const float> b);
inline float SquaredNorm(std::span<const float> vector) { return Dot(vector, vector); }

// Whether cosine treats a vector as zero: its direction has been lost to underflow.
constexpr bool HasNoDirection(float squared_norm) { return squared_norm < 1e-30F; }
// True of all such vectors and of few others. It seldom reads more than the first value.
bool MayHaveNoDirection(std::span<const float> vector);

// A limit on the rounding error of a kernel's sum of `terms` products, as a share of the sum of
// their magnitudes.
constexpr float SumRounding(std::size_t terms) {
  return (static_cast<float>(terms) / 8 + 8) * 0x1p-24F;
}

// Distances from one vector to many, as Metric defines them.
class DistanceFrom {
 public:
  DistanceFrom() = default;
  // `query` must outlive this object.
  DistanceFrom(Metric metric, std::span<const float> query);

  void To(std::span<const float* const> rows, float* distances) const;

 private:
  const Kernels* kernels_ = nullptr;
  Metric metric_ = Metric::kL2;
  std::span<const float> query_;
  float squared_norm_ = 0;
};

}  // namespace winnow
