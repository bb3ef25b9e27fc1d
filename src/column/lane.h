// A lane is a list of integers, any of which can be read in constant time. Number i is
//
//   base + (slope * i >> 16) + cell i
//
// where cells are unsigned, of one width in bits, and packed from the least bit of each byte up.
// That one form is three encodings: constant, with a width of 0; frame of reference, with a slope
// of 0; and delta, whose cells hold only how far the numbers stray from their average step.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/bitset.h"
#include "io/lease.h"

namespace winnow {

// A lane's cells are followed by at least this much data, so that a kernel can load whole vectors.
inline constexpr std::size_t kLaneSlackBytes = 16;

struct Lane {
  static constexpr int kSlopeShift = 16;

  std::uint64_t cells = 0;  // Where the first is in the data.
  std::int64_t base = 0;
  std::int64_t slope = 0;
  std::uint32_t stride = 0;  // Bits from one cell to the next. In a record it is whole bytes.
  std::uint32_t width = 0;   // Up to 56, or 64. In a record it is 8, 16, 32 or 64.

  // The narrowest that holds `numbers`, but for those in `nulls`. Its cells are packed, and have no
  // place yet.
  static Lane For(std::span<const std::int64_t> numbers, ConstWords nulls, bool whole_bytes);

  // Whether the cells lie side by side. Zeros then follow them up to a multiple of 64 cells.
  [[nodiscard]] bool is_packed() const { return stride == width; }
  [[nodiscard]] std::uint64_t cell_mask() const {
    return width == 0 ? 0 : ~std::uint64_t{0} >> (64 - width);
  }
  // What cell i is added to. The arithmetic wraps around.
  [[nodiscard]] std::uint64_t Floor(std::size_t i) const {
    const auto rise = static_cast<std::int64_t>(static_cast<std::uint64_t>(slope) * i);
    return static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(rise >> kSlopeShift);
  }
  // From the first of `count` cells to the end of the last, or of the zeros after it.
  [[nodiscard]] std::size_t BytesOf(std::size_t count) const {
    if (width == 0 || count == 0) return 0;
    return is_packed() ? RoundUp(count, 64) * width / 8 : ((count - 1) * stride + width) / 8;
  }
  // Of the cells from `first` to `last`, in the data.
  [[nodiscard]] Extent ExtentOf(std::size_t first, std::size_t last) const {
    if (width == 0) return {};
    const std::size_t begin = first * stride / 8;
    return {cells + begin, DivideUp(last * stride + width, 8) - begin};
  }
  [[nodiscard]] bool Fits(std::size_t count, std::uint64_t data_bytes) const;

  // Sets the cells in `first_cell`, which is zeros for BytesOf() and eight bytes more.
  void Pack(std::span<const std::int64_t> numbers, ConstWords nulls, std::byte* first_cell) const;
};

// Some numbers of a lane, for as long as a lease has them.
class LaneView {
 public:
  // From number `first` to number `last`.
  static Result<LaneView> Fetch(Lease& data, const Lane& lane, std::size_t first,
                                std::size_t last) {
    if (lane.width == 0) return LaneView(lane, kNoCells.data());
    const Extent span = lane.ExtentOf(first, last);
    WINNOW_ASSIGN(const std::byte* bytes, data.Fetch(span));
    return LaneView(lane, bytes, span.offset - lane.cells);
  }
  // All `count`, with the zeros and the slack after them.
  static Result<LaneView> FetchAll(Lease& data, const Lane& lane, std::size_t count) {
    if (lane.BytesOf(count) == 0) return LaneView(lane, kNoCells.data());
    WINNOW_ASSIGN(const std::byte* bytes,
                  data.Fetch({lane.cells, lane.BytesOf(count) + kLaneSlackBytes}));
    return LaneView(lane, bytes);
  }

  // `bytes` starts `skipped` bytes after the first cell.
  LaneView(const Lane& lane, const std::byte* bytes, std::size_t skipped = 0)
      : lane_(lane), mask_(lane.cell_mask()), bytes_(bytes), skipped_(skipped) {}

  [[nodiscard]] const Lane& lane() const { return lane_; }
  [[nodiscard]] const std::byte* bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t Cell(std::size_t i) const {
    const std::size_t bit = i * lane_.stride;
    return (LoadUnaligned<std::uint64_t>(bytes_ + (bit / 8 - skipped_)) >> (bit % 8)) & mask_;
  }
  std::int64_t operator[](std::size_t i) const {
    return static_cast<std::int64_t>(lane_.Floor(i) + Cell(i));
  }

 private:
  static constexpr std::array<std::byte, 8> kNoCells{};

  Lane lane_;
  std::uint64_t mask_;
  const std::byte* bytes_;
  std::size_t skipped_;
};

}  // namespace winnow
