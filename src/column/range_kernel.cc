#include "column/range_kernel.h"

#include <array>

namespace winnow {
namespace {

// With more, a search of the ranges for each row is faster than a pass over the rows for each.
constexpr std::size_t kPassesMax = 12;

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

}  // namespace

void KeepInRanges(const LaneBlock& block, const std::byte* cells, std::size_t rows,
                  std::span<const Range> ranges, Words mask) {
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
