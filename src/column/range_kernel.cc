#include "column/range_kernel.h"

#include <array>

#include "column/range_kernel_avx2.h"

namespace winnow {
namespace {

// With more, a search of the ranges for each row is faster than a pass over the rows for each.
constexpr std::size_t kPassesMax = 12;
[[maybe_unused]] constexpr std::size_t kSimdBytesReadMax = 256;  // For each row, likewise.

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
void Keep(const LaneBlock& block, const std::byte* cells, std::size_t rows,
          std::span<const Range> ranges, Words mask) {
  const auto encode = [&](std::int64_t ordinal) {
    return static_cast<Cell>(static_cast<std::uint64_t>(ordinal) -
                             static_cast<std::uint64_t>(block.least));
  };
  alignas(64) std::array<std::uint8_t, kBlockRows> passed{};
  const std::size_t stride = block.stride;
  for (const Range range : ranges) {
    const Cell least = encode(std::max(range.least, block.least));
    const auto span = static_cast<Cell>(encode(std::min(range.most, block.most)) - least);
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
  const std::byte* flags = AsBytes(passed).data();
  for (std::size_t word = 0; word < mask.size(); ++word) {
    // Most words are empty under a narrow range, and that is quicker to see than to pack.
    std::uint64_t any = 0;
    for (std::size_t i = 0; i < 8; ++i)
      any |= LoadUnaligned<std::uint64_t>(flags + 64 * word + 8 * i);
    mask[word] &= any == 0 ? 0 : PackFlags(flags + 64 * word);
  }
}

// Does the whole words at the front of a columnar block, if the processor can. Returns how many.
std::size_t KeepWithSimd([[maybe_unused]] const LaneBlock& block,
                         [[maybe_unused]] const std::byte* cells,
                         [[maybe_unused]] std::span<const Range> ranges,
                         [[maybe_unused]] Words mask) {
#if defined(__x86_64__)
  if (block.stride == block.width && block.width <= 4 &&
      ranges.size() * block.width <= kSimdBytesReadMax && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma")) {
    std::array<std::uint64_t, kBlockWords> passed{};
    for (const Range range : ranges) {
      const std::int64_t least = std::max(range.least, block.least);
      const CellRange wanted{block.width, static_cast<std::uint32_t>(least - block.least),
                             static_cast<std::uint32_t>(std::min(range.most, block.most) - least)};
      MarkInRangeAvx2(wanted, cells, mask.size(), passed.data());
    }
    for (std::size_t word = 0; word < mask.size(); ++word) mask[word] &= passed[word];
    return mask.size();
  }
#endif
  return 0;
}

}  // namespace

void KeepInRanges(const LaneBlock& block, const std::byte* cells, std::size_t rows,
                  std::span<const Range> ranges, Words mask) {
  const std::size_t words = KeepWithSimd(block, cells, ranges, mask.first(rows / 64));
  if (64 * words == rows) return;
  cells += 64 * words * block.stride;
  rows -= 64 * words;
  mask = mask.subspan(words);
  if (ranges.size() > kPassesMax) {
    return ForEachBit(mask, [&](std::uint32_t row) {
      if (!Contains(ranges, block.Decode(cells + std::size_t{row} * block.stride))) {
        ClearBit(mask, row);
      }
    });
  }
  switch (block.width) {
    case 1:
      return Keep<std::uint8_t>(block, cells, rows, ranges, mask);
    case 2:
      return Keep<std::uint16_t>(block, cells, rows, ranges, mask);
    case 4:
      return Keep<std::uint32_t>(block, cells, rows, ranges, mask);
    default:
      return Keep<std::uint64_t>(block, cells, rows, ranges, mask);
  }
}

}  // namespace winnow
