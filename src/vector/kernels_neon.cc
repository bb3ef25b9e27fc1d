// 64-bit Arm, with two 128-bit registers for each of the 256-bit ones in kernels_x86.h, which
// describes these functions.
#include <arm_neon.h>

#include <array>
#include <cstring>

#include "vector/kernels_simd.h"

namespace winnow {
namespace {

struct Neon {
  struct Floats {
    float32x4_t low, high;
  };
  struct Doubles {
    float64x2_t low, high;
  };
  struct Packed {
    uint8x16_t low, high;
  };
  struct Narrow {
    int16x8_t low, high;
  };
  using Bytes [[gnu::vector_size(32)]] = std::uint8_t;
  using Four = float32x4_t;
  using Wide = int32x4_t;

  static constexpr std::size_t kRegisters = 16;
  static constexpr std::size_t kNarrowBits = 16;

  static Floats Load(const float* from) { return {vld1q_f32(from), vld1q_f32(from + 4)}; }
  static Floats LoadFirst(const float* from, std::size_t count) {
    std::array<float, 8> padded{};
    std::memcpy(padded.data(), from, count * sizeof(float));
    return Load(padded.data());
  }
  static void Store(Four values, float* to) { vst1q_f32(to, values); }
  static Floats Subtract(Floats a, Floats b) {
    return {vsubq_f32(a.low, b.low), vsubq_f32(a.high, b.high)};
  }
  static Floats MulAdd(Floats a, Floats b, Floats sum) {
    return {vfmaq_f32(sum.low, a.low, b.low), vfmaq_f32(sum.high, a.high, b.high)};
  }

  static Four Fold(Floats a, Floats b, Floats c, Floats d) {
    const auto quarter = [](Floats v) {
      const float32x4_t half = vaddq_f32(v.low, v.high);
      return vadd_f32(vget_low_f32(half), vget_high_f32(half));
    };
    return vpaddq_f32(vcombine_f32(quarter(a), quarter(b)), vcombine_f32(quarter(c), quarter(d)));
  }

  static Doubles LoadDoubles(const double* from) { return {vld1q_f64(from), vld1q_f64(from + 2)}; }
  static void StoreDoubles(Doubles values, double* to) {
    vst1q_f64(to, values.low);
    vst1q_f64(to + 2, values.high);
  }
  static Doubles Repeat(double value) { return {vdupq_n_f64(value), vdupq_n_f64(value)}; }
  static Doubles Clamp(Doubles values, Doubles low, Doubles high) {
    return {vmaxq_f64(low.low, vminq_f64(values.low, high.low)),
            vmaxq_f64(low.high, vminq_f64(values.high, high.high))};
  }
  static Doubles ShiftIn(Doubles before, Doubles values) {
    return {vextq_f64(before.high, values.low, 1), vextq_f64(values.low, values.high, 1)};
  }

  static Packed LoadBytes(const std::byte* from) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(from);
    return {vld1q_u8(bytes), vld1q_u8(bytes + 16)};
  }
  template <unsigned kBits>
  static Packed LowBits(Packed bytes) {
    const uint8x16_t mask = vdupq_n_u8((1U << kBits) - 1);
    return {vandq_u8(bytes.low, mask), vandq_u8(bytes.high, mask)};
  }
  template <unsigned kBits>
  static Packed ShiftDown(Packed bytes) {
    return {vshrq_n_u8(bytes.low, kBits), vshrq_n_u8(bytes.high, kBits)};
  }

  static Narrow MulAddBytes(Packed values, Packed weights, Narrow sum) {
    const auto half = [](uint8x16_t a, uint8x16_t b, int16x8_t into) {
      const int8x16_t x = vreinterpretq_s8_u8(a);
      const int8x16_t y = vreinterpretq_s8_u8(b);
      return vmlal_high_s8(vmlal_s8(into, vget_low_s8(x), vget_low_s8(y)), x, y);
    };
    return {half(values.low, weights.low, sum.low), half(values.high, weights.high, sum.high)};
  }
  static Wide Widen(Narrow part, Wide sum) {
    return vpadalq_s16(vpadalq_s16(sum, part.low), part.high);
  }
  static Wide MulAddPairs(Packed bytes, Packed even, Packed odd, Wide sum) {
    const auto add = [&sum](uint16x8_t values, uint8x16_t weights) {
      const int16x8_t x = vreinterpretq_s16_u16(values);
      const int16x8_t y = vreinterpretq_s16_u8(weights);
      sum = vmlal_high_s16(vmlal_s16(sum, vget_low_s16(x), vget_low_s16(y)), x, y);
    };
    const uint16x8_t low = vreinterpretq_u16_u8(bytes.low);
    const uint16x8_t high = vreinterpretq_u16_u8(bytes.high);
    add(vandq_u16(low, vdupq_n_u16(0xff)), even.low);
    add(vandq_u16(high, vdupq_n_u16(0xff)), even.high);
    add(vshrq_n_u16(low, 8), odd.low);
    add(vshrq_n_u16(high, 8), odd.high);
    return sum;
  }

  static Four Fold(Wide a, Wide b, Wide c, Wide d) {
    return vcvtq_f32_s32(vpaddq_s32(vpaddq_s32(a, b), vpaddq_s32(c, d)));
  }

  static Four ApplyFactors(const CodeWeights& query, Four sums, const std::byte* const* record) {
    const auto factors = [&](std::size_t r) {
      const std::byte* at = record[r] + query.record_bytes - sizeof(RecordFactors);
      return vreinterpret_f32_u8(vld1_u8(reinterpret_cast<const std::uint8_t*>(at)));
    };
    const Four low = vcombine_f32(factors(0), factors(1));
    const Four high = vcombine_f32(factors(2), factors(3));
    return vfmaq_f32(vmulq_n_f32(vuzp2q_f32(low, high), query.offset_weight),
                     vmulq_n_f32(vuzp1q_f32(low, high), query.step),
                     vsubq_f32(sums, vdupq_n_f32(query.bias)));
  }
};

}  // namespace

const Kernels& NeonKernels() {
  static constexpr Kernels kTable = SimdKernels<Neon>::Table("NEON");
  return kTable;
}

}  // namespace winnow
