#pragma once

#include <optional>
#include <vector>

#include "vector/stored_index.h"
#include "vector/walker.h"

namespace winnow {

// Brings a stored index's pages in for a walk. Whenever it must wait, it first asks for all that
// the walk is likely to want next: the codes of the neighbours that it has found, the edges of its
// next best candidates, and where those edges are in memory, the codes that they lead to. So one
// wait serves several hops.
class WalkSupply {
 public:
  // All must outlive it.
  WalkSupply(const StoredCodes& codes, const StoredGraph& graph, const Walker& walker,
             ReadStream& reads)
      : walker_(walker),
        graph_(graph),
        nodes_(codes.nodes()),
        record_bytes_(codes.codebook()->record_bytes()),
        records_(codes.records(), reads),
        edges_(graph.slots(), reads) {}

  [[nodiscard]] Walker::Ground ground(const NodeMap& map) const {
    return {records_.start(),
            record_bytes_,
            reinterpret_cast<const std::uint32_t*>(edges_.start()),
            graph_.degree(),
            nodes_,
            map.row_starts.size() == 0 ? map.rows.data() : map.row_starts.data()};
  }
  // If so, the walk needs no supply for as long as this object lasts.
  [[nodiscard]] bool is_whole() const { return records_.is_whole() && edges_.is_whole(); }

  // Each lasts until the next fetch of records.
  Result<const std::byte*> FetchCell(Cell cell);
  bool FetchRecords(Walker::Nodes nodes, Walker::Nodes next);
  bool FetchEdges(std::uint32_t node, Walker::Nodes next);
  // Why one of those two gave false.
  Result<void> TakeFailure() { return std::exchange(outcome_, {}); }

 private:
  void LookAhead(Walker::Nodes next);

  const Walker& walker_;
  const StoredGraph& graph_;
  const std::size_t nodes_;
  const std::size_t record_bytes_;
  Lease records_;
  Lease edges_;
  Result<void> outcome_;
  std::vector<std::uint32_t> candidates_;
  std::vector<std::uint32_t> neighbors_;
};

}  // namespace winnow
