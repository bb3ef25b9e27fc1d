// The quick way to read the floats of a vector, which are most of the bytes that a server receives.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/ascii.h"

namespace winnow::quick_float {

// With these two, every quick result is 0 or a normal float.
inline constexpr int kWholeDigitsMax = 15;
inline constexpr int kExponentMax = 20;
inline constexpr std::size_t kFractionDigitsKept = 16;
inline constexpr std::size_t kFractionDigitsSeen = 24;
// A comma, a space, a sign, the whole digits, a point, the fraction, an exponent and its follower.
inline constexpr std::ptrdiff_t kQuickBytesMax = 3 + kWholeDigitsMax + 1 + kFractionDigitsSeen + 5;

inline constexpr auto kPowersOfTen = [] {
  std::array<double, 2 * kExponentMax + 1> powers{};
  double power = 1;
  for (int exponent = 0; exponent <= kExponentMax; ++exponent, power *= 10) {
    powers[kExponentMax + exponent] = power;
    powers[kExponentMax - exponent] = 1 / power;
  }
  return powers;
}();

// The digits after a point. Their count is as good as random, so nothing branches on it.
struct Fraction {
  double value;        // Of the first kFractionDigitsKept, to within a few steps of a double.
  std::size_t digits;  // At most kFractionDigitsSeen.
};

#ifdef __SSE2__  // Every x86-64 has it.

inline Fraction ReadFraction(const char* at) {
  const auto load = [](const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  };
  const auto stops = [](__m128i bytes) {  // Digits are moved to the least ten signed values.
    const __m128i moved = _mm_add_epi8(bytes, _mm_set1_epi8(0x80 - '0'));
    return _mm_movemask_epi8(_mm_cmpgt_epi8(moved, _mm_set1_epi8(-0x80 + 9)));
  };
  const __m128i first = load(at);
  const std::size_t digits = std::countr_zero(
      static_cast<unsigned>(stops(first) | stops(load(at + 8)) << 8 | 1 << kFractionDigitsSeen));

  constexpr std::uint64_t kLowHalves = 0x0f0f0f0f0f0f0f0f;
  static constexpr std::array<std::uint64_t, 5> kKeep = {kLowHalves, kLowHalves, kLowHalves};
  const char* keep = reinterpret_cast<const char*>(kKeep.data()) + kFractionDigitsSeen - digits;
  const __m128i ones = _mm_and_si128(first, load(keep));
  const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(1 + (10 << 8))), 8);
  const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(100 + (1 << 16)));
  const __m128i eights =
      _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(10'000 + (1 << 16)));
  const __m128d parts = _mm_mul_pd(_mm_cvtepi32_pd(eights), _mm_set_pd(1e-16, 1e-8));
  return {parts[0] + parts[1], digits};
}

#else

// Eight characters, the first in the lowest byte.
class DigitWord {
 public:
  explicit DigitWord(const char* at) {
    std::memcpy(&digits_, at, sizeof digits_);
    digits_ ^= kEach * '0';
    // A carry spoils only bytes that come after one which is not a digit.
    stops_ = (digits_ | (digits_ + kEach * (0x80 - 10))) & (kEach * 0x80);
  }

  // All ones if all eight are digits, and otherwise 0.
  [[nodiscard]] std::uint64_t full() const { return -static_cast<std::uint64_t>(stops_ == 0); }
  [[nodiscard]] std::uint64_t length() const { return std::countr_zero(stops_) >> 3; }

  // The leading digits, with zeros after them to make eight.
  [[nodiscard]] std::uint64_t value() const {
    std::uint64_t sums = digits_ & (((stops_ & -stops_) >> 7) - 1);
    sums = (sums * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    sums = (sums * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return sums * (1 + (std::uint64_t{10000} << 32)) >> 32;
  }

 private:
  static constexpr std::uint64_t kEach = 0x0101010101010101;

  std::uint64_t digits_;
  std::uint64_t stops_;
};

inline Fraction ReadFraction(const char* at) {
  const DigitWord first(at), second(at + 8), third(at + 16);
  const auto kept =
      static_cast<std::int64_t>(first.value() * 100'000'000 + (first.full() & second.value()));
  return {static_cast<double>(kept) * 1e-16,
          first.length() + (first.full() & (second.length() + (second.full() & third.length())))};
}

#endif

// Reads one number, and returns its end, or null if it cannot be sure of it. kQuickBytesMax bytes
// must be readable.
//
// It computes a double that is within 2^14 of its own steps from the truth, so both round to the
// same float unless it is that near the middle between two floats.
[[gnu::always_inline]] inline const char* ReadFloatQuickly(const char* at, float& value) {
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  if (!IsDigit(*at)) return nullptr;
  std::int64_t whole = *at++ - '0';
  for (int digits = 1; IsDigit(*at); ++digits) {
    if (digits == kWholeDigitsMax) return nullptr;
    whole = whole * 10 + (*at++ - '0');
  }
  auto number = static_cast<double>(whole);

  if (*at == '.') {
    const Fraction fraction = ReadFraction(at + 1);
    number += fraction.value;
    at += 1 + fraction.digits;
    // What is dropped is under 1e-16, which is under 9,008 steps of a number from 1e-4 up.
    if (number < 1e-4 && fraction.digits > kFractionDigitsKept) return nullptr;
    if (fraction.digits == kFractionDigitsSeen) return nullptr;
  }

  if ((*at | 0x20) == 'e') [[unlikely]] {
    const int sign = at[1] == '-' ? -1 : 1;
    at += at[1] == '-' || at[1] == '+' ? 2 : 1;
    if (!IsDigit(*at)) return nullptr;
    int exponent = *at++ - '0';
    if (IsDigit(*at)) exponent = exponent * 10 + (*at++ - '0');
    if (IsDigit(*at) || exponent > kExponentMax) return nullptr;
    number *= kPowersOfTen[kExponentMax + sign * exponent];
  }

  constexpr std::uint64_t kMiddle = 1 << 28, kMargin = 1 << 14;  // A double has 29 more bits.
  const std::uint64_t rest = std::bit_cast<std::uint64_t>(number) & (2 * kMiddle - 1);
  if (rest - (kMiddle - kMargin) <= 2 * kMargin) return nullptr;
  value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(number)) |
                               static_cast<std::uint32_t>(negative) << 31);
  return at;
}

}  // namespace winnow::quick_float
