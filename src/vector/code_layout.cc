#include "vector/code_layout.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/bitset.h"

namespace winnow {
namespace {

// Below this a vector counts as zero, since dividing by its size could overflow.
constexpr float kNegligible = 1e-30F;

// Valid below 2^22. Unlike lrintf it vectorises on every processor.
float RoundToInteger(float value) {
  constexpr float kShift = 0x1.8p23F;
  return (value + kShift) - kShift;
}

float LargestMagnitude(std::span<const float> values) {
  float largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i) largest = std::max(largest, std::fabs(values[i]));
  return largest;
}

float SumOfMagnitudes(std::span<const float> values) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < values.size(); ++i) sum += std::fabs(values[i]);
  return sum;
}

// The distance between neighbouring field values.
float GridStep(CodeLayout layout, std::span<const float> values) {
  const float largest = std::max(LargestMagnitude(values), kNegligible);
  if (layout.bits != 4) return largest / layout.middle();
  // Rotated values are close to Gaussian, for which 16 levels lose least at this spacing.
  constexpr float kStepInDeviations = 0.335F;
  const float inverse = 1 / largest;
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < values.size(); ++i) {
    squares += (values[i] * inverse) * (values[i] * inverse);
  }
  const float deviation = largest * std::sqrt(squares / static_cast<float>(values.size()));
  return std::max(kStepInDeviations * deviation, kNegligible);
}

// The axes that lie in field number `field` of a record's bytes.
std::span<const float> Plane(CodeLayout layout, std::span<const float> values, std::size_t field) {
  const std::size_t begin = std::min(values.size(), field * layout.field_bytes());
  return values.subspan(begin, std::min(layout.field_bytes(), values.size() - begin));
}

// Writes each one-bit field as 1 or -1, and returns their sum.
int UnpackSigns(CodeLayout layout, const std::byte* record, std::int8_t* weights) {
  const auto* __restrict fields = reinterpret_cast<const std::uint8_t*>(record);
  const std::size_t bytes = layout.field_bytes();
  for (std::size_t field = 0; field < 8; ++field) {
    std::int8_t* __restrict plane = weights + field * layout.record_bytes;
    const auto bit = static_cast<std::uint8_t>(1 << field);
    for (std::size_t i = 0; i < bytes; ++i) plane[i] = (fields[i] & bit) != 0 ? 1 : -1;
  }
  std::size_t ones = 0;
  for (std::size_t at = 0; at < bytes; at += 8) {
    ones += CountBits(LoadUnaligned<std::uint64_t>(record + at));
  }
  return static_cast<int>(2 * ones) - static_cast<int>(layout.axes());
}

}  // namespace

CodeLayout CodeLayout::Holding(std::uint32_t bits, std::size_t axes) {
  const std::size_t bytes = DivideUp(axes, 8 / bits) + sizeof(RecordFactors);
  return {bits, static_cast<std::uint32_t>(RoundUp(bytes, kRecordUnitBytes))};
}

const CodeKernels& CodeLayout::kernels(const Kernels& table) const {
  switch (bits) {
    case 1:
      return table.one_bit;
    case 4:
      return table.four_bit;
    case 7:
      return table.seven_bit;
    default:
      return table.eight_bit;
  }
}

CodeFit Quantize(CodeLayout layout, std::span<const float> values, float offset,
                 std::byte* record) {
  const float step = GridStep(layout, values);
  const float per_step = 1 / step;
  const float middle = layout.middle();
  auto* __restrict fields = reinterpret_cast<std::uint8_t*>(record);
  std::memset(fields, 0, layout.field_bytes());

  // In steps, with y the vector, v its grid point and d = v - y.
  double yy = 0;
  double yd = 0;
  double dd = 0;
  for (std::size_t field = 0; field < layout.fields_per_byte(); ++field) {
    const std::span<const float> plane = Plane(layout, values, field);
    const std::size_t shift = field * layout.bits;
#pragma omp simd reduction(+ : yy, yd, dd)
    for (std::size_t i = 0; i < plane.size(); ++i) {
      const float y = plane[i] * per_step;
      const float level = RoundToInteger(std::min(std::max(y + middle, 0.0F), 2 * middle));
      fields[i] |= static_cast<std::uint8_t>(static_cast<int>(level) << shift);
      const float d = (level - middle) - y;
      yy += y * y;
      yd += y * d;
      dd += d * d;
    }
  }

  // A vector too small to have a grid point of its own, such as the centre itself, decodes to zero.
  const double stretch = yy > 1e-3 && yy + yd > 0 ? yy / (yy + yd) : 0;
  const double shrink = stretch - 1;
  const double error = shrink * shrink * yy + 2 * shrink * stretch * yd + stretch * stretch * dd;
  const RecordFactors factors{static_cast<float>(stretch * step), offset};
  std::memcpy(record + layout.field_bytes(), &factors, sizeof factors);
  const double scale = factors.scale;
  return {.decoded_squared_norm = static_cast<float>(scale * scale * (yy + 2 * yd + dd)),
          .error = static_cast<float>(step * std::sqrt(std::max(error, 0.0)))};
}

// Weights under the factors are zero from the start, and are never written.
void Weights::Prepare(CodeLayout layout) {
  if (layout.bits == layout_.bits && layout.record_bytes == layout_.record_bytes) return;
  layout_ = layout;
  weights_.record_bytes = layout.record_bytes;
  if (layout.bits == 8) {
    words_ = Buffer<std::int16_t>(layout.record_bytes);
    weights_.weights = words_.data();
  } else {
    bytes_ = Buffer<std::int8_t>(layout.fields_per_byte() * layout.record_bytes);
    weights_.weights = bytes_.data();
  }
}

void Weights::Set(CodeLayout layout, std::span<const float> values, float multiplier,
                  float offset_weight) {
  Prepare(layout);
  const float largest = std::max(LargestMagnitude(values), kNegligible);
  int sum = 0;
  if (layout.bits == 8) {
    // 255 times this, and half a unit of rounding on each axis, is still below 2^31.
    constexpr float kMagnitudesMax = 8.0e6F;
    per_unit_ = std::min(32000 / largest, kMagnitudesMax / (SumOfMagnitudes(values) + largest));
    std::fill(words_.begin(), words_.end(), 0);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto weight = static_cast<std::int16_t>(RoundToInteger(values[i] * per_unit_));
      words_[(i % 2) * (layout.record_bytes / 2) + i / 2] = weight;
      sum += weight;
    }
  } else {
    const float per_unit = per_unit_ = 127 / largest;
    for (std::size_t field = 0; field < layout.fields_per_byte(); ++field) {
      const std::span<const float> plane = Plane(layout, values, field);
      std::int8_t* __restrict weights = &bytes_[field * layout.record_bytes];
      for (std::size_t i = 0; i < plane.size(); ++i) {
        const auto weight = static_cast<int>(RoundToInteger(plane[i] * per_unit));
        weights[i] = static_cast<std::int8_t>(weight);
        sum += weight;
      }
      std::fill(weights + plane.size(), weights + layout.field_bytes(), 0);
    }
  }
  weights_.bias = layout.middle() * static_cast<float>(sum);
  weights_.step = multiplier / per_unit_;
  weights_.offset_weight = offset_weight;
}

void Weights::SetDecoded(CodeLayout layout, const std::byte* record, float multiplier,
                         float offset_weight) {
  Prepare(layout);
  const auto* fields = reinterpret_cast<const std::uint8_t*>(record);
  int sum = 0;
  if (layout.bits == 1) {
    sum = UnpackSigns(layout, record, bytes_.data());
  } else if (layout.bits == 4) {
    sum = BestKernels().unpack_four_bit(record, layout.record_bytes, bytes_.data());
  } else {
    std::int16_t* __restrict even = words_.data();
    std::int16_t* __restrict odd = even + layout.record_bytes / 2;
    for (std::size_t i = 0; i < layout.field_bytes() / 2; ++i) {
      even[i] = static_cast<std::int16_t>(2 * fields[2 * i] - 255);
      odd[i] = static_cast<std::int16_t>(2 * fields[2 * i + 1] - 255);
      sum += even[i] + odd[i];
    }
  }
  weights_.bias = layout.middle() * static_cast<float>(sum);
  weights_.step = multiplier * layout.Factors(record).scale / 2;
  weights_.offset_weight = offset_weight;
}

float Weights::RoundingError(std::span<const float> values) const {
  double squares = 0;
  for (const float value : values) {
    const double error = RoundToInteger(value * per_unit_) / static_cast<double>(per_unit_) - value;
    squares += error * error;
  }
  return static_cast<float>(std::sqrt(squares));
}

}  // namespace winnow
