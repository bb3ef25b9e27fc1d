#include "column/lane_kernels.h"

#include <array>

#include "column/kernels_avx2.h"

namespace winnow {
namespace {

// With more ranges, looking each row up is faster than a pass over the rows for each range.
constexpr std::size_t kPassesMax = 12;
[[maybe_unused]] constexpr std::size_t kSimdPassesMax = 64;  // If no table can hold the cells.
constexpr std::uint32_t kTableWidthMax = 16;

using Marks = std::array<std::uint64_t, kBlockWords>;

// The cells from `least` to `least + span`.
struct CellRange {
  std::uint64_t least;
  std::uint64_t span;
};

// A block with no slope, and the ranges that are wanted of it.
struct FlatBlock {
  const LaneView& cells;
  Range zone;
  std::size_t rows;
  std::span<const Range> ranges;

  [[nodiscard]] CellRange Encode(Range range) const {
    const auto least = static_cast<std::uint64_t>(std::max(range.least, zone.least));
    const auto most = static_cast<std::uint64_t>(std::min(range.most, zone.most));
    return {least - static_cast<std::uint64_t>(cells.lane().base), most - least};
  }
  // Sets a bit of `table`, which is zeros, for each cell that is wanted.
  void Tabulate(Words table) const {
    for (const Range range : ranges) {
      const CellRange wanted = Encode(range);
      const std::uint64_t last = std::min(wanted.least + wanted.span, 64 * table.size() - 1);
      for (std::uint64_t cell = wanted.least; cell <= last; cell = (cell | 63) + 1) {
        const std::uint64_t above = std::min(last, cell | 63) - cell;
        table[cell / 64] |= ~std::uint64_t{0} >> (63 - above) << (cell % 64);
      }
    }
  }
};

[[maybe_unused]] bool HasSimd([[maybe_unused]] const Lane& lane) {
#if defined(__x86_64__)
  return lane.is_packed() && lane.width != 0 && lane.slope == 0 && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

// Says whether the processor could.
bool MarkWithSimd([[maybe_unused]] const FlatBlock& block, [[maybe_unused]] Marks& marks) {
#if defined(__x86_64__)
  const std::uint32_t width = block.cells.lane().width;
  if (!HasSimd(block.cells.lane()) || (width > kUnpackedWidthMax && width != 32)) return false;
  const PackedCells cells{block.cells.bytes(), width, DivideUp(block.rows, 64)};
  if (width <= 8 && block.ranges.size() > 1) {
    std::array<std::uint64_t, 4> set{};
    block.Tabulate(set);
    MarkInSetAvx2(cells, set.data(), marks.data());
    return true;
  }
  if (block.ranges.size() > (width <= kTableWidthMax ? kPassesMax : kSimdPassesMax)) return false;
  for (const Range range : block.ranges) {
    const CellRange wanted = block.Encode(range);
    MarkInRangeAvx2(cells, static_cast<std::uint32_t>(wanted.least),
                    static_cast<std::uint32_t>(wanted.span), marks.data());
  }
  return true;
#else
  return false;
#endif
}

// Marks the rows for which passes(row), in the words of `mask` that are not empty.
template <class Passes>
void MarkRows(std::size_t rows, ConstWords mask, Marks& marks, Passes passes) {
  for (std::size_t word = 0; word < mask.size(); ++word) {
    if (mask[word] == 0) continue;
    std::uint64_t bits = 0;
    for (std::size_t row = std::min(rows, 64 * word + 64); row-- > 64 * word;) {
      bits = 2 * bits + (passes(row) ? 1 : 0);
    }
    marks[word] |= bits;
  }
}

// Byte i of `flags`, which is 0 or 1, as bit i.
std::uint64_t PackFlags(const std::byte* flags) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < 8; ++i) {
    word |= (LoadUnaligned<std::uint64_t>(flags + 8 * i) * 0x0102040810204080 >> 56) << (8 * i);
  }
  return word;
}

// Plain loops, for the compiler to vectorise.
template <class Cell>
void MarkWholeCells(const FlatBlock& block, Marks& marks) {
  alignas(64) std::array<std::uint8_t, kBlockRows> passed{};
  const std::byte* cells = block.cells.bytes();
  const std::size_t stride = block.cells.lane().stride / 8;
  const std::size_t rows = block.rows;
  for (const Range range : block.ranges) {
    const auto least = static_cast<Cell>(block.Encode(range).least);
    const auto span = static_cast<Cell>(block.Encode(range).span);
    const auto pass = [&](std::size_t step) {
      for (std::size_t row = 0; row < rows; ++row) {
        const auto above = static_cast<Cell>(LoadUnaligned<Cell>(cells + row * step) - least);
        passed[row] |= above <= span ? 1 : 0;
      }
    };
    if (stride == sizeof(Cell)) {
      pass(sizeof(Cell));
    } else {
      pass(stride);
    }
  }
  for (std::size_t word = 0; 64 * word < rows; ++word) {
    marks[word] = PackFlags(AsBytes(passed).data() + 64 * word);
  }
}

void MarkFlat(const FlatBlock& block, ConstWords mask, Marks& marks) {
  if (MarkWithSimd(block, marks)) return;
  const LaneView cells = block.cells;
  const std::uint32_t width = cells.lane().width;
  if (block.ranges.size() > 1 && width <= kTableWidthMax) {
    std::vector<std::uint64_t> table(DivideUp(std::size_t{1} << width, 64));
    block.Tabulate(table);
    return MarkRows(block.rows, mask, marks, [&, bits = table.data()](std::size_t row) {
      const std::uint64_t cell = cells.Cell(row);
      return ((bits[cell / 64] >> (cell % 64)) & 1) != 0;
    });
  }
  if (block.ranges.size() > kPassesMax) {
    return ForEachBit(mask, [&](std::uint32_t row) {
      if (Contains(block.ranges, cells[row])) SetBit(marks, row);
    });
  }
  if (width == 8) return MarkWholeCells<std::uint8_t>(block, marks);
  if (width == 16) return MarkWholeCells<std::uint16_t>(block, marks);
  if (width == 32) return MarkWholeCells<std::uint32_t>(block, marks);
  if (width == 64) return MarkWholeCells<std::uint64_t>(block, marks);
  for (const Range range : block.ranges) {
    const CellRange wanted = block.Encode(range);
    MarkRows(block.rows, mask, marks,
             [&](std::size_t row) { return cells.Cell(row) - wanted.least <= wanted.span; });
  }
}

// The slope bounds each word's numbers, which decides most words.
void KeepSloped(const LaneView& cells, std::span<const Range> ranges, Words mask) {
  const Lane& lane = cells.lane();
  for (std::size_t word = 0; word < mask.size(); ++word) {
    if (mask[word] == 0) continue;
    const std::size_t first = 64 * word + std::countr_zero(mask[word]);
    const std::size_t last = 64 * word + 63 - std::countl_zero(mask[word]);
    const auto least = static_cast<std::int64_t>(lane.Floor(lane.slope > 0 ? first : last));
    const auto most =
        static_cast<std::int64_t>(lane.Floor(lane.slope > 0 ? last : first) + lane.cell_mask());
    const std::span<const Range> rest = RangesFrom(ranges, least);
    if (rest.empty() || rest[0].least > most) {
      mask[word] = 0;
    } else if (rest[0].least > least || rest[0].most < most) {
      ForEachBit(mask.subspan(word, 1), [&](std::uint32_t bit) {
        if (!Contains(rest, cells[64 * word + bit])) ClearBit(mask, 64 * word + bit);
      });
    }
  }
}

}  // namespace

void KeepInRanges(const LaneView& cells, Range zone, std::size_t rows,
                  std::span<const Range> ranges, Words mask) {
  if (cells.lane().slope != 0) return KeepSloped(cells, ranges, mask);
  Marks marks{};
  MarkFlat({cells, zone, rows, ranges}, mask, marks);
  for (std::size_t word = 0; word < mask.size(); ++word) mask[word] &= marks[word];
}

std::uint32_t UnpackLane(const LaneView& cells, std::size_t rows, std::uint32_t* numbers) {
  const Lane& lane = cells.lane();
  const auto base = static_cast<std::uint32_t>(lane.base);
  if (lane.width == 0 && lane.slope == 0) {
    std::fill_n(numbers, rows, base);
    return base;
  }
#if defined(__x86_64__)
  // The zeros after the last cell stand for the least number.
  if (HasSimd(lane) && lane.width <= kUnpackedWidthMax) {
    return UnpackAvx2({cells.bytes(), lane.width, DivideUp(rows, 64)}, base, numbers);
  }
#endif
  const LaneView copy = cells;  // Which the stores cannot change.
  std::uint32_t most = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    numbers[row] = static_cast<std::uint32_t>(copy[row]);
    most = std::max(most, numbers[row]);
  }
  return most;
}

}  // namespace winnow
