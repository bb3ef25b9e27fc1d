#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace winnow {

// Bit i is bit i % 64 of word i / 64.
using Words = std::span<std::uint64_t>;
using ConstWords = std::span<const std::uint64_t>;

inline bool TestBit(ConstWords words, std::size_t i) {
  return i / 64 < words.size() && ((words[i / 64] >> (i % 64)) & 1) != 0;
}
inline void SetBit(Words words, std::size_t i) { words[i / 64] |= std::uint64_t{1} << (i % 64); }
inline void ClearBit(Words words, std::size_t i) {
  words[i / 64] &= ~(std::uint64_t{1} << (i % 64));
}

// Sets the first `count` bits, and clears the rest.
inline void SetFirstBits(Words words, std::size_t count) {
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = i < count / 64 ? ~std::uint64_t{0} : 0;
  if (count % 64 != 0) words[count / 64] = (std::uint64_t{1} << (count % 64)) - 1;
}

// Without the instruction, which the oldest processors lack, and without the call that replaces it.
constexpr std::size_t CountBits(std::uint64_t word) {
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  return (((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101) >> 56;
}

inline std::size_t CountBits(ConstWords words) {
  std::size_t count = 0;
  for (const std::uint64_t word : words) count += CountBits(word);
  return count;
}

inline bool AnyBit(ConstWords words) {
  std::uint64_t any = 0;
  for (const std::uint64_t word : words) any |= word;
  return any != 0;
}

// Calls visit(i) for each set bit, ascending.
template <class Visit>
void ForEachBit(ConstWords words, Visit visit) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (std::uint64_t word = words[i]; word != 0; word &= word - 1) {
      visit(static_cast<std::uint32_t>(64 * i + std::countr_zero(word)));
    }
  }
}

// Appends first + i for each set bit i, ascending.
void AppendBits(ConstWords words, std::uint32_t first, std::vector<std::uint32_t>& numbers);

// A set of small numbers, which grows as they are added.
class Bitset {
 public:
  Bitset() = default;
  explicit Bitset(std::vector<std::uint64_t> words) : words_(std::move(words)) {}

  // Empties it, with room for numbers below `size`.
  void Reset(std::size_t size) { words_.assign(DivideUp(size, 64), 0); }
  void Add(std::size_t i) {
    if (i / 64 >= words_.size()) words_.resize(i / 64 + 1);
    SetBit(words_, i);
  }
  [[nodiscard]] bool Contains(std::size_t i) const { return TestBit(words_, i); }

  [[nodiscard]] ConstWords words() const { return words_; }
  [[nodiscard]] Words words() { return words_; }
  // Up to `count` words, from that of bit `first`.
  [[nodiscard]] ConstWords WordsFrom(std::size_t first, std::size_t count) const {
    if (first / 64 >= words_.size()) return {};
    const ConstWords rest = words().subspan(first / 64);
    return count < rest.size() ? rest.first(count) : rest;
  }

 private:
  std::vector<std::uint64_t> words_;
};

}  // namespace winnow
