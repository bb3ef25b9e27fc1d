#include "vector/walk_supply.h"

namespace winnow {

Result<const std::byte*> WalkSupply::FetchCell(Cell cell) {
  const Extent records{cell.first * record_bytes_, cell.count * record_bytes_};
  const bool is_leaf = cell.children == 0;
  const auto ahead = [&] {
    // The walk starts at one of a leaf's nodes.
    if (is_leaf) edges_.Guess({cell.first * graph_.slot_bytes(), cell.count * graph_.slot_bytes()});
  };
  records_.Release();
  WINNOW_TRY(records_.Fetch(records, !is_leaf, std::cref(ahead)));
  return records_.start() + records.offset;
}

bool WalkSupply::FetchRecords(Walker::Nodes nodes, Walker::Nodes next) {
  const auto ahead = [&] { LookAhead(next); };
  records_.Release();
  outcome_ = records_.Fetch(nodes, record_bytes_, std::cref(ahead));
  return outcome_.has_value();
}

bool WalkSupply::FetchEdges(std::uint32_t node, Walker::Nodes next) {
  const auto ahead = [&] { LookAhead(next); };
  edges_.Release();
  outcome_ = edges_.Fetch({&node, 1}, graph_.slot_bytes(), std::cref(ahead));
  return outcome_.has_value();
}

void WalkSupply::LookAhead(Walker::Nodes next) {
  ReadStream& reads = records_.stream();
  records_.Guess(next, record_bytes_);
  candidates_.clear();
  for (const ScoredNode candidate : walker_.frontier()) {
    if (candidates_.size() > reads.distance() / 2) break;
    if (!candidate.expanded()) candidates_.push_back(candidate.node());
  }
  edges_.Guess(candidates_, graph_.slot_bytes());

  Lease peeked(graph_.slots(), reads);
  for (const std::uint32_t node : candidates_) {
    if (peeked.TryFetch({node * graph_.slot_bytes(), graph_.slot_bytes()}) == nullptr) continue;
    neighbors_.clear();
    for (const std::uint32_t neighbor : walker_.SlotsOf(node)) {
      if (!walker_.HasVisited(neighbor)) neighbors_.push_back(neighbor);
    }
    records_.Guess(neighbors_, record_bytes_);
  }
}

}  // namespace winnow
