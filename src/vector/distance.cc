#include "vector/distance.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "vector/dispatch.h"

namespace winnow {
namespace {

// In double, so that a vector is at exactly 0 from itself.
float CosineDistance(float dot, float squared_norm_a, float squared_norm_b) {
  if (HasNoDirection(squared_norm_a) || HasNoDirection(squared_norm_b)) return 1;
  const double cosine = dot / std::sqrt(static_cast<double>(squared_norm_a) * squared_norm_b);
  return static_cast<float>(1 - std::clamp(cosine, -1.0, 1.0));
}

}  // namespace

Result<void> CheckDimension(std::uint64_t dimension) {
  if (dimension >= 1 && dimension <= kDimensionMax) return {};
  return Fail(ErrorCode::kInvalidInput, "the dimension is {}, and must be from 1 to {}", dimension,
              kDimensionMax);
}

Result<void> CheckValues(std::span<const float> vector) {
  const auto is_allowed = [](float value) { return std::fabs(value) <= kMagnitudeMax; };
  // As integers, magnitudes keep their order, and NaN is above them all.
  const auto most = std::bit_cast<std::int32_t>(kMagnitudeMax);
  std::int32_t excess = 0;
  for (const float value : vector) excess |= most - std::bit_cast<std::int32_t>(std::fabs(value));
  if (excess >= 0) return {};

  const auto bad = std::find_if_not(vector.begin(), vector.end(), is_allowed);
  const auto position = bad - vector.begin();
  if (std::isnan(*bad)) return Fail(ErrorCode::kInvalidInput, "value {} is NaN", position);
  if (std::isinf(*bad)) return Fail(ErrorCode::kInvalidInput, "value {} is infinite", position);
  return Fail(ErrorCode::kInvalidInput, "value {} is {:g}, and the limit is {:g} either way",
              position, *bad, kMagnitudeMax);
}

bool MayHaveNoDirection(std::span<const float> vector) {
  return std::ranges::all_of(vector, [](float value) { return HasNoDirection(value * value / 2); });
}

float Dot(std::span<const float> a, std::span<const float> b) {
  const float* row = b.data();
  float dot = 0;
  BestKernels().dot(a.data(), &row, 1, a.size(), &dot);
  return dot;
}

DistanceFrom::DistanceFrom(Metric metric, std::span<const float> query)
    : kernels_(&BestKernels()),
      metric_(metric),
      query_(query),
      squared_norm_(metric == Metric::kCosine ? SquaredNorm(query) : 0) {}

void DistanceFrom::To(std::span<const float* const> rows, float* distances) const {
  switch (metric_) {
    case Metric::kL2:
      kernels_->squared_l2(query_.data(), rows.data(), rows.size(), query_.size(), distances);
      return;
    case Metric::kInnerProduct:
      kernels_->dot(query_.data(), rows.data(), rows.size(), query_.size(), distances);
      // From zero, so that no distance is the negative zero.
      for (std::size_t i = 0; i < rows.size(); ++i) distances[i] = 0.0F - distances[i];
      return;
    case Metric::kCosine: {
      std::array<float, 256> norms;  // Filled before it is read.
      for (std::size_t first = 0; first < rows.size(); first += norms.size()) {
        const std::size_t count = std::min(norms.size(), rows.size() - first);
        float* out = distances + first;
        kernels_->dot_and_norm(query_.data(), &rows[first], count, query_.size(), out,
                               norms.data());
        for (std::size_t i = 0; i < count; ++i) {
          out[i] = CosineDistance(out[i], squared_norm_, norms[i]);
        }
      }
      return;
    }
  }
}

}  // namespace winnow
