#include "text/bit_packing.h"

#include <bit>
#include <cstring>
#include <utility>

namespace winnow {
namespace {

// SSE2 on x86-64 and NEON on Arm, which every such processor has.
using FourLanes [[gnu::vector_size(16)]] = std::uint32_t;

FourLanes LoadLanes(const void* from) {
  FourLanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <unsigned kBits>
void UnpackLanes(const std::byte* __restrict packed, std::uint32_t* __restrict values) {
  constexpr auto kMask = static_cast<std::uint32_t>((std::uint64_t{1} << kBits) - 1);
#pragma GCC unroll 32
  for (std::size_t i = 0; i < 32; ++i) {
    FourLanes lanes{};
    if constexpr (kBits != 0) {
      const std::byte* word = packed + i * kBits / 32 * sizeof lanes;
      const auto shift = static_cast<unsigned>(i * kBits % 32);
      lanes = LoadLanes(word) >> shift;
      if (shift + kBits > 32) lanes |= LoadLanes(word + sizeof lanes) << (32 - shift);
      lanes &= kMask;
    }
    std::memcpy(values + 4 * i, &lanes, sizeof lanes);
  }
}

template <unsigned... kBits>
constexpr auto MakeUnpackers(std::integer_sequence<unsigned, kBits...> /*bits*/) {
  return std::array{&UnpackLanes<kBits>...};
}

constexpr auto kUnpackers = MakeUnpackers(std::make_integer_sequence<unsigned, 33>());

}  // namespace

std::uint8_t BitsToPack(std::span<const std::uint32_t> values) {
  std::uint32_t any = 0;
  for (const std::uint32_t value : values) any |= value;
  return static_cast<std::uint8_t>(std::bit_width(any));
}

void AppendPackedRun(std::span<const std::uint32_t> values, unsigned bits, std::string& out) {
  const std::size_t start = out.size();
  const std::size_t end = start + PackedBytes(values.size(), bits);
  out.resize(end + sizeof(std::uint64_t));
  char* at = out.data() + start;
  std::uint64_t pending = 0;
  unsigned used = 0;
  for (const std::uint32_t value : values) {
    pending |= std::uint64_t{value} << used;
    used += bits;
    std::memcpy(at, &pending, sizeof pending);
    at += used / 8;
    pending >>= used / 8 * 8;
    used %= 8;
  }
  out.resize(end);
}

void AppendPackedBlock(std::span<const std::uint32_t> values, unsigned bits, std::string& out) {
  if (values.size() != kPackedBlockSize) return AppendPackedRun(values, bits, out);
  FourLanes pending{};
  unsigned used = 0;
  for (std::size_t i = 0; i < kPackedBlockSize; i += 4) {
    const FourLanes lanes = LoadLanes(&values[i]);
    pending |= lanes << used;
    used += bits;
    if (used < 32) continue;
    out.append(reinterpret_cast<const char*>(&pending), sizeof pending);
    used -= 32;
    pending = used == 0 ? FourLanes{} : lanes >> (bits - used);
  }
}

void UnpackBlock(const std::byte* packed, std::size_t count, unsigned bits, UnpackedBlock& values) {
  if (count == kPackedBlockSize) return kUnpackers[bits](packed, values.data());
  for (std::size_t i = 0; i < count; ++i) values[i] = ReadPackedRun(packed, i, bits);
}

void SumGaps(const UnpackedBlock& gaps, std::size_t count, std::uint32_t start,
             UnpackedBlock& sums) {
  constexpr FourLanes kZero{};
  FourLanes before = kZero + start;
  for (std::size_t i = 0; i < count; i += 4) {
    FourLanes lanes = LoadLanes(&gaps[i]) + 1;
    lanes += __builtin_shufflevector(kZero, lanes, 3, 4, 5, 6);
    lanes += __builtin_shufflevector(kZero, lanes, 2, 3, 4, 5);
    lanes += before;
    std::memcpy(&sums[i], &lanes, sizeof lanes);
    before = __builtin_shufflevector(lanes, lanes, 3, 3, 3, 3);
  }
}

}  // namespace winnow
