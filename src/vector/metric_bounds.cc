#include "vector/metric_bounds.h"

#include <algorithm>
#include <cmath>

#include "vector/distance.h"

namespace winnow {
namespace {

// Above the length of any vector in which cosine finds no direction.
constexpr float kNegligibleLength = 2e-15F;

}  // namespace

MetricBounds::MetricBounds(Metric from, Metric to, std::span<const float> query)
    : from_(from),
      to_(to),
      squared_norm_(SquaredNorm(query)),
      rounding_(SumRounding(query.size())) {}

void MetricBounds::Restate(std::span<const float> squared_norms, float* bounds) const {
  ToInnerProducts(squared_norms, bounds);
  FromInnerProducts(squared_norms, bounds);
}

// Gives values that the true inner products are never above. Each allows for the rounding of the
// distance, of both norms and of these few operations, and for what underflows.
void MetricBounds::ToInnerProducts(std::span<const float> squared_norms, float* bounds) const {
  const float squared = squared_norm_;
  const float length = std::sqrt(squared);
  const float rounding = rounding_;
  const auto restate = [&](auto most) {
    for (std::size_t i = 0; i < squared_norms.size(); ++i) {
      const float row_length = std::sqrt(squared_norms[i]);
      bounds[i] = most(bounds[i], squared_norms[i] + squared, row_length * length) +
                  kNegligibleLength * (row_length + length + kNegligibleLength);
    }
  };
  switch (from_) {
    case Metric::kL2:
      return restate([=](float bound, float squares, float /*lengths*/) {
        return (squares - bound) / 2 + 4 * rounding * squares;
      });
    case Metric::kInnerProduct:
      return restate([=](float bound, float /*squares*/, float lengths) {
        return 2 * rounding * lengths - bound;
      });
    case Metric::kCosine:
      return restate([=](float bound, float /*squares*/, float lengths) {
        return (1 - bound + 6 * rounding) * lengths;
      });
  }
}

void MetricBounds::FromInnerProducts(std::span<const float> squared_norms, float* bounds) const {
  const float squared = squared_norm_;
  const float length = std::sqrt(squared);
  const float rounding = rounding_;
  const auto restate = [&](auto least) {
    for (std::size_t i = 0; i < squared_norms.size(); ++i) {
      bounds[i] = least(bounds[i], squared_norms[i]);
    }
  };
  switch (to_) {
    case Metric::kL2:
      return restate([=](float product, float row) {
        return (row + squared) * (1 - 8 * rounding) - 2 * product;
      });
    case Metric::kInnerProduct:
      return restate([=](float product, float row) {
        return -product - 2 * rounding * std::sqrt(row) * length;
      });
    case Metric::kCosine:
      // The allowance for underflow has put the cosine of a vector with no direction above 0.
      return restate([=](float product, float row) {
        const float lengths = std::max(std::sqrt(row) * length, kNegligibleLength * 1e-20F);
        return 1 - std::clamp(product / lengths, -1.0F, 1.0F) - 8 * rounding;
      });
  }
}

}  // namespace winnow
