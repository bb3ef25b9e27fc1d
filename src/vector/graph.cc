#include "vector/graph.h"

#include <algorithm>

namespace winnow {

Graph::Graph(std::size_t nodes, std::size_t degree) : slots_(nodes * degree), degree_(degree) {
  for (std::uint32_t node = 0; node < nodes; ++node) SetNeighbors(node, {});
}

std::span<const std::uint32_t> Graph::Neighbors(std::uint32_t node) const {
  const std::span<const std::uint32_t> slots = Slots(node);
  std::uint32_t used = 0;
  for (const std::uint32_t slot : slots) used += slot != node ? 1 : 0;
  return slots.first(used);
}

void Graph::SetNeighbors(std::uint32_t node, std::span<const std::uint32_t> neighbors) {
  const std::span<std::uint32_t> slots = Slots(node);
  std::fill(std::copy(neighbors.begin(), neighbors.end(), slots.begin()), slots.end(), node);
}

}  // namespace winnow
