#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace winnow {

// A random rotation in O(n log n), which spreads a vector's length evenly over its axes so that one
// step size suits them all. Codes on disk depend on its exact definition.
//
// Each of four rounds flips random signs and applies a Hadamard transform to the longest power of
// two that fits, at the head and the tail in turn. Unless that is the whole vector, it then turns
// each pair (i, i + n / 2) by 45 degrees, to mix the two ends.
class Rotation {
 public:
  Rotation() = default;
  // `axes` must be even, and at least 8.
  Rotation(std::size_t axes, std::uint64_t seed);

  void Apply(std::span<float> vector) const;

  // A limit on the rounding error of Apply(), as a share of the vector's length.
  static constexpr float kRounding = 2e-5F;

 private:
  std::vector<float> signs_;  // `axes` for each round.
};

}  // namespace winnow
