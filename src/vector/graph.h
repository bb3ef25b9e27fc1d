#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "io/checked_format.h"

namespace winnow {

// Directed edges between the nodes of a code set. Every node can be reached from node 0.
//
// The file has one section: for each node, `degree` u32 neighbours. A node with fewer fills its
// slots with its own number, which a walk has always visited, so that it needs no count.
class Graph {
 public:
  // No edges yet.
  Graph(std::size_t nodes, std::size_t degree);
  Graph(Buffer<std::uint32_t> slots, std::size_t degree)
      : slots_(std::move(slots)), degree_(degree) {}

  static constexpr FileFormat kFormat{{'g', 'r', 'p', 'h'}, 1};
  static constexpr std::size_t kSections = 1;
  [[nodiscard]] Bytes bytes() const { return AsBytes(slots_); }

  [[nodiscard]] std::size_t nodes() const { return slots_.size() / degree_; }
  [[nodiscard]] std::size_t degree() const { return degree_; }

  [[nodiscard]] std::span<const std::uint32_t> Slots(std::uint32_t node) const {
    return {&slots_[node * degree_], degree_};
  }
  std::span<std::uint32_t> Slots(std::uint32_t node) { return {&slots_[node * degree_], degree_}; }

  // The slots that are in use, which come first.
  [[nodiscard]] std::span<const std::uint32_t> Neighbors(std::uint32_t node) const;
  void SetNeighbors(std::uint32_t node, std::span<const std::uint32_t> neighbors);

 private:
  Buffer<std::uint32_t> slots_;
  std::size_t degree_;
};

}  // namespace winnow
