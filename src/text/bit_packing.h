// Numbers of a fixed number of bits, from 0 to 32.
//
// A run is packed end to end, lowest bits first. A block of exactly 128 is packed as four such
// runs, of every fourth number, whose 32-bit words are interleaved so that they unpack side by
// side in one vector register.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/bytes.h"

namespace winnow {

inline constexpr std::size_t kPackedBlockSize = 128;
// Readers may load, and ignore, that many bytes past the end.
inline constexpr std::size_t kPackedSlackBytes = 8;

using UnpackedBlock = std::array<std::uint32_t, kPackedBlockSize>;

constexpr std::size_t PackedBytes(std::size_t count, unsigned bits) {
  return DivideUp(count * bits, 8);
}
std::uint8_t BitsToPack(std::span<const std::uint32_t> values);

void AppendPackedRun(std::span<const std::uint32_t> values, unsigned bits, std::string& out);
inline std::uint32_t ReadPackedRun(const std::byte* run, std::size_t index, unsigned bits) {
  const std::size_t bit = index * bits;
  return static_cast<std::uint32_t>((LoadUnaligned<std::uint64_t>(run + bit / 8) >> (bit % 8)) &
                                    ((std::uint64_t{1} << bits) - 1));
}

// Of up to 128 values. Fewer are packed as a run.
void AppendPackedBlock(std::span<const std::uint32_t> values, unsigned bits, std::string& out);
void UnpackBlock(const std::byte* packed, std::size_t count, unsigned bits, UnpackedBlock& values);

// sums[i] = start + (gaps[0] + 1) + ... + (gaps[i] + 1), modulo 2^32, for at least `count` of them.
// The two may be the same block.
void SumGaps(const UnpackedBlock& gaps, std::size_t count, std::uint32_t start,
             UnpackedBlock& sums);

}  // namespace winnow
