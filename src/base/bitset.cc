#include "base/bitset.h"

namespace winnow {

// A loop over each word's bits would end at a place that cannot be predicted. So they are written
// eight at a time, whether or not there are that many, and the next word's overwrite the surplus.
void AppendBits(ConstWords words, std::uint32_t first, std::vector<std::uint32_t>& numbers) {
  constexpr std::size_t kStep = 8;
  constexpr std::uint64_t kLastBit = std::uint64_t{1} << 63;
  const std::size_t total = numbers.size() + CountBits(words);
  std::size_t end = numbers.size();
  if (total == end) return;
  numbers.resize(total + kStep);
  std::uint32_t* out = numbers.data();
  for (std::uint64_t word : words) {
    const std::size_t begin = end;
    if (word != 0) end += CountBits(word);
    for (std::size_t at = begin; at < end; at += kStep) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kStep; ++i) {
        out[at + i] = first + static_cast<std::uint32_t>(std::countr_zero(word | kLastBit));
        word &= word - 1;
      }
    }
    first += 64;
  }
  numbers.resize(total);
}

}  // namespace winnow
