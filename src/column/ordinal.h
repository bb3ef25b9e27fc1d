// Every number is stored as an integer of the same order, so that one encoding, one zone map and
// one filter kernel serve all numeric types.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "expr/batch.h"

namespace winnow {

// Its own inverse. The negative zero comes just before the positive one.
template <std::signed_integral T>
constexpr T OrderFloatBits(T bits) {
  return bits < 0 ? bits ^ std::numeric_limits<T>::max() : bits;
}

inline std::int64_t OrdinalOfReal(Type type, double value) {
  if (type == Type::kDouble) return OrderFloatBits(std::bit_cast<std::int64_t>(value));
  return OrderFloatBits(std::bit_cast<std::int32_t>(static_cast<float>(value)));
}

inline double RealOfOrdinal(Type type, std::int64_t ordinal) {
  if (type == Type::kDouble) return std::bit_cast<double>(OrderFloatBits(ordinal));
  return std::bit_cast<float>(OrderFloatBits(static_cast<std::int32_t>(ordinal)));
}

// Of a number that is not NULL.
inline std::int64_t OrdinalAt(const Batch& batch, std::size_t i) {
  return HoldingOf(batch.type) == Holding::kInteger ? batch.integers[i]
                                                    : OrdinalOfReal(batch.type, batch.reals[i]);
}

inline void SetOrdinal(Batch& batch, std::size_t i, std::int64_t ordinal) {
  if (HoldingOf(batch.type) == Holding::kInteger) {
    batch.integers[i] = ordinal;
  } else {
    batch.reals[i] = RealOfOrdinal(batch.type, ordinal);
  }
}

// Both ends are included.
struct Range {
  std::int64_t least;
  std::int64_t most;
};

// Ascending, and with gaps between them.
using Ranges = std::vector<Range>;

// `range` lies above all of `ranges`.
inline void AppendRange(Range range, Ranges& ranges) {
  if (ranges.empty() || ranges.back().most + 1 != range.least) ranges.push_back(range);
  ranges.back().most = range.most;
}

// The first of `ranges` that does not lie below `ordinal`, and those after it.
inline std::span<const Range> RangesFrom(std::span<const Range> ranges, std::int64_t ordinal) {
  return {std::partition_point(ranges.begin(), ranges.end(),
                               [&](Range range) { return range.most < ordinal; }),
          ranges.end()};
}

inline bool Contains(std::span<const Range> ranges, std::int64_t ordinal) {
  ranges = RangesFrom(ranges, ordinal);
  return !ranges.empty() && ranges.front().least <= ordinal;
}

}  // namespace winnow
