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

// Which of the nodes that a walk has seen it expands: the best `least`, and up to `most` of those
// that are hardly farther than the one at `rank`. So a query whose neighbours stand out stops
// early, and one in a crowd goes on.
struct Reach {
  std::size_t least;
  std::size_t most;
  std::size_t rank = 1;
  float ratio = 0;  // Of the distances.
  float zero = 0;   // The score at a distance of 0.
  // The score to go by, if it is better than that at `rank`.
  float bound = std::numeric_limits<float>::infinity();

  static Reach Of(std::size_t width) { return {width, width}; }
};

// The best nodes that a walk has seen, as a sorted array: those within its reach, and at least the
// first `kept`, which cost next to nothing and serve as candidates for rescoring.
class Beam {
 public:
  void Reset(const Reach& reach, std::size_t kept) {
    std::fill_n(nodes_.begin(), RoundUp(size_, kSortGroup), Padding());
    size_ = 0;
    cursor_ = 0;
    kept_ = std::max(kept, reach.least);
    capacity_ = 0;
    Widen(reach);
  }

  // What was neither kept nor within the old reach is lost.
  void Widen(const Reach& reach) {
    reach_ = reach;
    kept_ = std::max({kept_, reach.least, reach.rank});
    capacity_ = std::max({capacity_, kept_, reach.most});
    if (nodes_.size() < capacity_ + kSortGroup) nodes_.resize(capacity_ + kSortGroup, Padding());
    SetLimit();
  }

  // Only scores below this are kept.
  [[nodiscard]] float threshold() const {
    return std::min(std::max(nodes_[kept_ - 1].score(), limit_), nodes_[capacity_ - 1].score());
  }

  // A node that scores below this would be expanded, as things stand.
  [[nodiscard]] float likely() const { return std::max(nodes_[reach_.least - 1].score(), limit_); }

  // `fresh` are below the threshold, and new to the beam.
  void Offer(std::span<const ScoredNode> fresh) {
    if (fresh.empty()) return;
    ScoredNode best = fresh[0];
    for (const ScoredNode node : fresh) best.key_ = std::min(best.key_, node.key_);
    // A binary search without branches, which could not be predicted. It stops at a group.
    ScoredNode* nodes = nodes_.data();
    size_ = std::min(size_ + fresh.size(), capacity_);
    const std::size_t groups = DivideUp(size_, kSortGroup);
    std::size_t group = 0;
    for (std::size_t length = groups; length > 1; length -= length / 2) {
      group += nodes[(group + length / 2) * kSortGroup - 1] < best ? length / 2 : 0;
    }
    const std::size_t first = group * kSortGroup;
    std::size_t place = first;
    for (std::size_t i = 0; i < kSortGroup; ++i) place += nodes[first + i] < best ? 1 : 0;

    cursor_ = std::min(cursor_, place);
    insert_sorted_(&fresh[0].key_, fresh.size(), &nodes[first].key_, groups * kSortGroup - first);
    SetLimit();
    // Whole groups leave, so that this is seldom needed. An insertion may have pushed nodes past
    // size_, into the rest of its group, so those are padded over too.
    while (size_ >= kept_ + kSortGroup && nodes[size_ - kSortGroup].score() >= limit_) {
      std::fill_n(nodes + size_ - kSortGroup, 2 * kSortGroup, Padding());
      size_ -= kSortGroup;
    }
    cursor_ = std::min(cursor_, size_);
  }

  [[nodiscard]] bool HasUnexpanded() const { return Reaches(cursor_); }
  // Whether it would have gone on, but for Reach::most.
  [[nodiscard]] bool IsCutShort() const {
    return reach_.most > reach_.least && size_ >= reach_.most && Reaches(reach_.most - 1);
  }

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
    const auto end = std::partition_point(
        nodes_.begin(), nodes_.begin() + static_cast<std::ptrdiff_t>(size_),
        [&](const ScoredNode& node) { return Reaches(&node - nodes_.data()); });
    return {std::min(nodes_.begin() + static_cast<std::ptrdiff_t>(cursor_), end), end};
  }

 private:
  static ScoredNode Padding() { return {std::numeric_limits<float>::max(), 0}; }

  [[nodiscard]] bool Reaches(std::size_t place) const {
    return place < std::min(size_, reach_.most) &&
           (place < reach_.least || nodes_[place].score() < limit_);
  }

  void SetLimit() {
    const float anchor = std::min(nodes_[reach_.rank - 1].score(), reach_.bound);
    limit_ = reach_.most > reach_.least ? reach_.zero + reach_.ratio * (anchor - reach_.zero)
                                        : std::numeric_limits<float>::lowest();
  }

  decltype(Kernels::insert_sorted) insert_sorted_ = BestKernels().insert_sorted;
  std::vector<ScoredNode> nodes_;  // Padded with the largest score, past the group of the last.
  Reach reach_{};
  float limit_ = 0;  // The score that the reach ends at.
  std::size_t kept_ = 0;
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::size_t cursor_ = 0;  // Everything before it has been expanded.
};

}  // namespace winnow
