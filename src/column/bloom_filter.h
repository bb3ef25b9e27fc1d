#pragma once

#include <cstdint>

#include "base/buffer.h"

namespace winnow {

// Says of a hash that it was not added, or that it may have been: wrongly, about once in a hundred.
// All of a hash's bits lie in one cache line. Stored as its words.
class BloomFilter {
 public:
  // One with no words says "may have been" of everything.
  explicit BloomFilter(Buffer<std::uint64_t> words = {}) : words_(std::move(words)) {}
  static BloomFilter For(std::size_t hashes) {
    constexpr std::size_t kBitsPerHash = 11;
    return BloomFilter(Buffer<std::uint64_t>(DivideUp(hashes * kBitsPerHash, 512) * kLineWords));
  }

  void Add(std::uint64_t hash) {
    Probe(hash, [&](std::size_t word, std::uint64_t bit) { words_[word] |= bit; });
  }
  [[nodiscard]] bool MayContain(std::uint64_t hash) const {
    std::uint64_t missing = 0;
    Probe(hash, [&](std::size_t word, std::uint64_t bit) { missing |= bit & ~words_[word]; });
    return missing == 0;
  }

  [[nodiscard]] Bytes bytes() const { return AsBytes(words_); }

 private:
  static constexpr std::size_t kLineWords = 8;

  // One bit in each word of a line.
  template <class Visit>
  void Probe(std::uint64_t hash, Visit visit) const {
    const std::size_t lines = words_.size() / kLineWords;
    if (lines == 0) return;
    const std::size_t first = ((hash >> 32) * lines >> 32) * kLineWords;
    const std::uint64_t bits = hash * 0x9e3779b97f4a7c15 >> 16;
    for (std::size_t i = 0; i < kLineWords; ++i) {
      visit(first + i, std::uint64_t{1} << ((bits >> (6 * i)) % 64));
    }
  }

  Buffer<std::uint64_t> words_;
};

}  // namespace winnow
