// What bounds the scores of some postings, whatever the statistics of the table turn out to be. A
// score rises with a term's count in a row and falls with the row's length, so a few pairs of those
// are kept, such that each posting has no higher count and no lower length than one of them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace winnow {

struct Impact {
  static constexpr std::uint8_t kAnyCount = 255;

  // Lengths below 128 are exact, and others are rounded down to five bits.
  static constexpr std::uint8_t CodeOf(std::uint32_t length) {
    if (length < 128) return static_cast<std::uint8_t>(length);
    const auto shift = static_cast<std::uint32_t>(std::bit_width(length)) - 5;
    return static_cast<std::uint8_t>(std::min(255U, 64 + 16 * shift + (length >> shift)));
  }

  [[nodiscard]] constexpr std::uint32_t count_max() const {
    return count == kAnyCount ? ~0U : count;
  }
  [[nodiscard]] constexpr std::uint32_t length_min() const {
    return length_code < 128 ? length_code : (16U + length_code % 16) << (length_code / 16 - 5);
  }

  std::uint8_t count;
  std::uint8_t length_code;
};

// The last is repeated if fewer will do.
using Impacts = std::array<Impact, 4>;

class ImpactFinder {
 public:
  ImpactFinder() { least_.fill(255); }

  void Add(std::uint32_t count, std::uint32_t length) {
    Add(Impact{static_cast<std::uint8_t>(std::min<std::uint32_t>(count, Impact::kAnyCount)),
               Impact::CodeOf(length)});
  }
  void Add(Impact impact) {
    least_[impact.count] = std::min(least_[impact.count], impact.length_code);
    count_max_ = std::max(count_max_, impact.count);
  }
  void Add(const Impacts& impacts) {
    for (const Impact impact : impacts) Add(impact);
  }

  // Something must have been added.
  [[nodiscard]] Impacts Find() const;

 private:
  std::array<std::uint8_t, 256> least_;  // A length code for each count.
  std::uint8_t count_max_ = 0;
};

// One that bounds all of them.
Impact LoosestImpact(const Impacts& impacts);

}  // namespace winnow
