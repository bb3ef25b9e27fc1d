#include "transfer/number_type.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/bytes.h"

namespace winnow::transfer {
namespace {

template <class T>
void Convert(const std::byte* stored, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    T value = LoadUnaligned<T>(stored + i * sizeof(T));
    if constexpr (std::is_same_v<T, double>) {
      // So that a finite value is reported as too large, not as infinite.
      constexpr double kLargest = std::numeric_limits<float>::max();
      if (std::isfinite(value)) value = std::clamp(value, -kLargest, kLargest);
    }
    values[i] = static_cast<float>(value);
  }
}

void ConvertHalves(const std::byte* stored, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint32_t half = LoadUnaligned<std::uint16_t>(stored + 2 * i);
    // In a float's place, a half's exponent is 112 too low; its highest means infinity or NaN.
    const std::uint32_t magnitude = (half & 0x7fff) << 13;
    const float value = (half & 0x7c00) == 0x7c00 ? std::bit_cast<float>(magnitude | 0x7f800000)
                                                  : std::bit_cast<float>(magnitude) * 0x1p112F;
    values[i] = (half & 0x8000) != 0 ? -value : value;
  }
}

template <class Signed>
void ConvertIntegers(NumberType::Kind kind, const std::byte* stored, std::span<float> values) {
  if (kind == NumberType::Kind::kSigned) return Convert<Signed>(stored, values);
  Convert<std::make_unsigned_t<Signed>>(stored, values);
}

}  // namespace

bool NumberType::supported() const {
  return std::has_single_bit(bytes) && bytes <= 8 && (kind != Kind::kFloat || bytes > 1);
}

void NumberType::ToFloats(std::byte* stored, std::span<float> values) const {
  if (big_endian && bytes > 1) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::reverse(stored + i * bytes, stored + (i + 1) * bytes);
    }
  }
  const bool floats = kind == Kind::kFloat;
  switch (bytes) {
    case 1:
      return ConvertIntegers<std::int8_t>(kind, stored, values);
    case 2:
      return floats ? ConvertHalves(stored, values)
                    : ConvertIntegers<std::int16_t>(kind, stored, values);
    case 4:
      return floats ? Convert<float>(stored, values)
                    : ConvertIntegers<std::int32_t>(kind, stored, values);
    default:
      return floats ? Convert<double>(stored, values)
                    : ConvertIntegers<std::int64_t>(kind, stored, values);
  }
}

}  // namespace winnow::transfer
