#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "vector/dispatch.h"
#include "vector/scored_node.h"

namespace winnow {

// The best `capacity` nodes that a walk has seen, as a sorted array. Only the first `width` are
// expanded; the rest are kept as candidates for rescoring, which costs next to nothing.
class Beam {
 public:
  void Reset(std::size_t width, std::size_t capacity) {
    width_ = width;
    capacity_ = capacity;
    nodes_.assign(RoundUp(capacity, kScoreGroup), {std::numeric_limits<float>::max(), 0});
    size_ = 0;
    cursor_ = 0;
  }

  // Up to the capacity.
  void Widen(std::size_t width) { width_ = width; }

  // Only scores below this are kept.
  [[nodiscard]] float threshold() const { return nodes_[capacity_ - 1].score(); }

  // `fresh` are below the threshold, and new to the beam.
  void Offer(std::span<const ScoredNode> fresh) {
    if (fresh.empty()) return;
    ScoredNode best = fresh[0];
    for (const ScoredNode node : fresh) best.key_ = std::min(best.key_, node.key_);
    // A binary search without branches, which could not be predicted. It stops at a group.
    ScoredNode* nodes = nodes_.data();
    std::size_t group = 0;
    for (std::size_t length = nodes_.size() / kScoreGroup; length > 1; length -= length / 2) {
      group += nodes[(group + length / 2) * kScoreGroup - 1] < best ? length / 2 : 0;
    }
    const std::size_t first = group * kScoreGroup;
    std::size_t place = first;
    for (std::size_t i = 0; i < kScoreGroup; ++i) place += nodes[first + i] < best ? 1 : 0;

    cursor_ = std::min(cursor_, place);
    size_ = std::min(size_ + fresh.size(), capacity_);
    insert_sorted_(&fresh[0].key_, fresh.size(), &nodes[first].key_,
                   RoundUp(size_, kScoreGroup) - first);
  }

  [[nodiscard]] bool HasUnexpanded() const { return cursor_ < std::min(size_, width_); }

  // The best node that had not been expanded.
  std::uint32_t Expand() {
    const std::uint32_t node = nodes_[cursor_].node();
    nodes_[cursor_].MarkExpanded();
    do {
      ++cursor_;
    } while (cursor_ < size_ && nodes_[cursor_].expanded());
    return node;
  }

  // Best first.
  [[nodiscard]] std::span<const ScoredNode> nodes() const { return {nodes_.data(), size_}; }
  [[nodiscard]] std::span<const ScoredNode> frontier() const {
    const std::size_t end = std::min(size_, width_);
    return nodes().first(end).subspan(std::min(cursor_, end));
  }

 private:
  decltype(Kernels::insert_sorted) insert_sorted_ = BestKernels().insert_sorted;
  std::vector<ScoredNode> nodes_;  // Padded with the largest score.
  std::size_t width_ = 0;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::size_t cursor_ = 0;  // Everything before it has been expanded.
};

}  // namespace winnow
