#include "column/lane.h"

#include <algorithm>
#include <limits>

namespace winnow {
namespace {

constexpr std::uint32_t kShiftedWidthMax = 56;  // A wider cell may span nine bytes.
// Within these a delta lane's arithmetic does not wrap, so a filter can bound a stretch of it.
constexpr std::int64_t kDeltaNumberMax = std::int64_t{1} << 62;
constexpr std::uint32_t kDeltaWidthMax = 44;
// Delta lanes are slower to filter, so they must save this much.
constexpr std::uint32_t kDeltaSavedBitsMin = 2;

// Whole bytes are quicker to scan, which is worth a bit or two. The kernels unpack up to 25.
std::uint32_t WidthFor(std::uint64_t span, bool whole_bytes) {
  const auto bits = static_cast<std::uint32_t>(std::bit_width(span));
  const bool rounds = whole_bytes || bits == 7 || bits == 14 || bits == 15 ||
                      (bits > 25 && bits < 32) || bits > kShiftedWidthMax;
  return bits != 0 && rounds ? std::max(std::bit_ceil(bits), 8U) : bits;
}

Lane Along(std::int64_t slope, std::span<const std::int64_t> numbers, ConstWords nulls,
           bool whole_bytes) {
  Lane lane{.slope = slope};
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t most = std::numeric_limits<std::int64_t>::min();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (TestBit(nulls, i)) continue;
    const auto rest =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(numbers[i]) - lane.Floor(i));
    least = std::min(least, rest);
    most = std::max(most, rest);
  }
  if (least > most) return {};
  lane.base = least;
  lane.stride = lane.width =
      WidthFor(static_cast<std::uint64_t>(most) - static_cast<std::uint64_t>(least), whole_bytes);
  return lane;
}

}  // namespace

Lane Lane::For(std::span<const std::int64_t> numbers, ConstWords nulls, bool whole_bytes) {
  const Lane flat = Along(0, numbers, nulls, whole_bytes);
  if (flat.width < kDeltaSavedBitsMin || flat.width > kDeltaWidthMax ||
      flat.base < -kDeltaNumberMax || flat.base > kDeltaNumberMax) {
    return flat;
  }
  std::size_t first = 0;
  std::size_t last = numbers.size() - 1;
  while (TestBit(nulls, first)) ++first;
  while (TestBit(nulls, last)) --last;
  if (2 * (last - first) < numbers.size()) return flat;
  const std::int64_t rise = (numbers[last] - numbers[first]) * (std::int64_t{1} << kSlopeShift);
  const Lane delta =
      Along(rise / static_cast<std::int64_t>(last - first), numbers, nulls, whole_bytes);
  return delta.width + kDeltaSavedBitsMin <= flat.width ? delta : flat;
}

bool Lane::Fits(std::size_t count, std::uint64_t data_bytes) const {
  if (width == 0) return stride == 0;
  const bool is_known = is_packed() ? width <= kShiftedWidthMax || width == 64
                                    : stride % 8 == 0 && stride > width && width >= 8 &&
                                          width <= 64 && std::has_single_bit(width);
  return is_known && cells <= data_bytes && BytesOf(count) + kLaneSlackBytes <= data_bytes - cells;
}

void Lane::Pack(std::span<const std::int64_t> numbers, ConstWords nulls,
                std::byte* first_cell) const {
  if (width == 0) return;
  // Bits wait here until their byte is whole, since loading what was just stored is slow.
  std::uint64_t waiting = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::uint64_t cell =
        TestBit(nulls, i) ? 0 : static_cast<std::uint64_t>(numbers[i]) - Floor(i);
    const std::size_t bit = i * stride;
    if (!is_packed() || width == 64) {
      std::memcpy(first_cell + bit / 8, &cell, width / 8);
      continue;
    }
    waiting |= cell << (bit % 8);
    std::memcpy(first_cell + bit / 8, &waiting, sizeof waiting);
    waiting >>= (bit % 8 + width) / 8 * 8;
  }
}

}  // namespace winnow
