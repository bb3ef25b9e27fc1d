#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace winnow {

inline constexpr std::size_t kNodesMax = std::size_t{1} << 28;

// A finite score and a node in one double, which SIMD can sort: the node lies in the 29 bits of
// mantissa that a float leaves empty. It orders by score, and equal scores in a fixed way.
class ScoredNode {
 public:
  ScoredNode() = default;
  // The sum changes only a zero, which would else be denormal once it held a node.
  ScoredNode(float score, std::uint32_t node)
      : key_(std::bit_cast<double>(std::bit_cast<std::uint64_t>(double{score} + 0x1p-300) |
                                   std::uint64_t{node} << 1)) {}

  [[nodiscard]] float score() const {
    return static_cast<float>(std::bit_cast<double>(bits() & ~kSpareBits));
  }
  [[nodiscard]] std::uint32_t node() const {
    return static_cast<std::uint32_t>((bits() & kSpareBits) >> 1);
  }
  // Beam keeps it in the lowest bit.
  [[nodiscard]] bool expanded() const { return (bits() & 1) != 0; }

  friend bool operator<(ScoredNode a, ScoredNode b) { return a.key_ < b.key_; }

 private:
  friend class Beam;
  static constexpr std::uint64_t kSpareBits = 2 * kNodesMax - 1;

  [[nodiscard]] std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(key_); }

  void MarkExpanded() { key_ = std::bit_cast<double>(bits() | 1); }

  double key_ = 0;
};

}  // namespace winnow
