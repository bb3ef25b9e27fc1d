#pragma once

#include <cstdint>
#include <cstring>

#include "base/buffer.h"

namespace winnow {

// Says of a hash that it was not added, or that it may have been: wrongly, about once in a hundred.
// A hash has one bit in each word of one line, so a reader needs only that. Stored as its words.
class BloomFilter {
 public:
  static constexpr std::size_t kLineBytes = 64;

  // One for no hashes has no lines.
  static BloomFilter For(std::size_t hashes) {
    constexpr std::size_t kBitsPerHash = 11;
    return BloomFilter(DivideUp(hashes * kBitsPerHash, 8 * kLineBytes));
  }

  void Add(std::uint64_t hash) {
    std::uint64_t* line = &words_[LineOf(hash, bytes().size()) / sizeof(hash)];
    for (std::size_t word = 0; word < kLineWords; ++word) line[word] |= BitOf(hash, word);
  }
  [[nodiscard]] Bytes bytes() const { return AsBytes(words_); }

  // Where a hash's line starts, in a filter of so many bytes.
  static std::uint64_t LineOf(std::uint64_t hash, std::uint64_t bytes) {
    return ((hash >> 32) * (bytes / kLineBytes) >> 32) * kLineBytes;
  }
  static bool MayContain(const std::byte* line, std::uint64_t hash) {
    std::uint64_t missing = 0;
    for (std::size_t word = 0; word < kLineWords; ++word) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, line + word * sizeof(bits), sizeof(bits));
      missing |= BitOf(hash, word) & ~bits;
    }
    return missing == 0;
  }

 private:
  static constexpr std::size_t kLineWords = kLineBytes / sizeof(std::uint64_t);

  explicit BloomFilter(std::size_t lines) : words_(lines * kLineWords) {}

  static std::uint64_t BitOf(std::uint64_t hash, std::size_t word) {
    const std::uint64_t bits = hash * 0x9e3779b97f4a7c15 >> 16;
    return std::uint64_t{1} << ((bits >> (6 * word)) % 64);
  }

  Buffer<std::uint64_t> words_;
};

}  // namespace winnow
