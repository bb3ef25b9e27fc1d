#include "vector/rotation.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace winnow {
namespace {

constexpr std::size_t kRounds = 4;

void Butterfly(float* __restrict low, float* __restrict high, std::size_t count, float scale) {
  for (std::size_t i = 0; i < count; ++i) {
    const float sum = (low[i] + high[i]) * scale;
    high[i] = (low[i] - high[i]) * scale;
    low[i] = sum;
  }
}

void Hadamard(std::span<float> values) {
  // The first two stages in one pass, since their runs are too short to vectorise.
  for (std::size_t i = 0; i < values.size(); i += 4) {
    const float a = values[i] + values[i + 1];
    const float b = values[i] - values[i + 1];
    const float c = values[i + 2] + values[i + 3];
    const float d = values[i + 2] - values[i + 3];
    values[i] = a + c;
    values[i + 1] = b + d;
    values[i + 2] = a - c;
    values[i + 3] = b - d;
  }
  const std::size_t half = values.size() / 2;
  for (std::size_t run = 4; run < half; run *= 2) {
    for (std::size_t i = 0; i < values.size(); i += 2 * run) {
      Butterfly(&values[i], &values[i + run], run, 1);
    }
  }
  Butterfly(values.data(), &values[half], half, 1 / std::sqrt(static_cast<float>(values.size())));
}

}  // namespace

Rotation::Rotation(std::size_t axes, std::uint64_t seed) : signs_(kRounds * axes) {
  Random random(seed);
  for (float& sign : signs_) sign = (random.Next() & 1) != 0 ? 1.0F : -1.0F;
}

void Rotation::Apply(std::span<float> vector) const {
  const std::size_t axes = vector.size();
  const std::size_t span = std::bit_floor(axes);
  for (std::size_t round = 0; round < kRounds; ++round) {
    const float* signs = &signs_[round * axes];
    for (std::size_t i = 0; i < axes; ++i) vector[i] *= signs[i];
    Hadamard(round % 2 == 0 ? vector.first(span) : vector.last(span));
    if (span != axes) {
      Butterfly(vector.data(), &vector[axes / 2], axes / 2, 1 / std::numbers::sqrt2_v<float>);
    }
  }
}

}  // namespace winnow
