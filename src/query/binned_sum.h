#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "base/bytes.h"

namespace winnow {

// A sum of reals whose bits do not depend on the order of its terms, or on how they were shared
// out. Each term is cut at fixed powers of two, and each piece is added exactly to an integer for
// that place. Only the highest places are kept: all that a float can reach, and of doubles at least
// 240 bits below the largest term's first.
class BinnedSum {
 public:
  // `value`, which is finite, so many times.
  void Add(double value, std::uint32_t times) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto exponent = static_cast<int>((bits >> 52) & 0x7ff);
    const std::uint64_t fraction = bits & ((std::uint64_t{1} << 52) - 1);
    const auto size =
        static_cast<std::int64_t>(exponent == 0 ? fraction : fraction | std::uint64_t{1} << 52);
    AddScaled(value < 0 ? -size : size, (exponent == 0 ? 1 : exponent) - 1075, times);
  }

  // `number` times 2 to the power `exponent`, so many times.
  void AddScaled(std::int64_t number, int exponent, std::uint32_t times) {
    if (number == 0) return;
    const int position = exponent + kUnitPosition;
    const int place = position / 64;
    if (place + 1 >= lowest_ + kBins) Raise(place + 2 - kBins);
    const auto size = static_cast<std::uint64_t>(number < 0 ? -number : number);
    const Wide shifted = Wide{size} << (position % 64);
    const std::int64_t factor = number < 0 ? -std::int64_t{times} : std::int64_t{times};
    const int bin = place - lowest_;
    if (bin >= 0) bins_[bin] += Wide{static_cast<std::uint64_t>(shifted)} * factor;
    if (bin >= -1) bins_[bin + 1] += Wide{static_cast<std::uint64_t>(shifted >> 64)} * factor;
  }

  void Save(std::string& out) const;
  // Adds one that was saved.
  void Merge(ByteReader& in);

  // Rounded to the nearest. It is infinite if it is too large.
  [[nodiscard]] double Total() const;

 private:
  __extension__ using Wide = __int128;

  static constexpr int kBins = 5;
  static constexpr int kUnitPosition = 17 * 64 + 149;  // The least float starts a bin.

  void Raise(int lowest);

  std::array<Wide, kBins> bins_{};
  int lowest_ = 0;  // The place of the first, which counts units of bit 64 * lowest_.
};

}  // namespace winnow
