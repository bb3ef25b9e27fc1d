// Lets codes that were made for one metric prune a search under another.
#pragma once

#include <span>

#include "winnow/options.h"

namespace winnow {

// Turns values that DistanceFrom's results under one metric are never below into such values under
// another. Given the lengths of two vectors, each metric is a function of their inner product.
class MetricBounds {
 public:
  MetricBounds(Metric from, Metric to, std::span<const float> query);

  // `squared_norms` are the rows', as SquaredNorm() gives them.
  void Restate(std::span<const float> squared_norms, float* bounds) const;

 private:
  void ToInnerProducts(std::span<const float> squared_norms, float* bounds) const;
  void FromInnerProducts(std::span<const float> squared_norms, float* bounds) const;

  Metric from_;
  Metric to_;
  float squared_norm_;  // The query's.
  float rounding_;
};

}  // namespace winnow
