#include "vector/candidate_finder.h"

namespace winnow {

Result<std::span<const ScoredNode>> CandidateFinder::Walk(const Search& search, const Reach& reach,
                                                          std::size_t count) {
  WalkSupply supply(search.codes, search.graph, walker_, search.reads);
  walker_.Start(supply.ground(search.map), reach, count);
  WINNOW_TRY(Descend(search, supply));
  return Run(search, supply);
}

Result<std::span<const ScoredNode>> CandidateFinder::Widen(const Search& search,
                                                           const Reach& reach) {
  WalkSupply supply(search.codes, search.graph, walker_, search.reads);
  walker_.Widen(reach);
  return Run(search, supply);
}

Result<std::span<const ScoredNode>> CandidateFinder::Run(const Search& search, WalkSupply& supply) {
  const auto score = [&query = search.query, records = supply.ground(search.map).records](
                         auto nodes, float* out) { query.ScoreListed(records, nodes, out); };
  if (supply.is_whole()) {
    walker_.Run(score, search.work);
  } else {
    walker_.Run(score, search.work, supply);
    WINNOW_TRY(supply.TakeFailure());
  }
  return walker_.found();
}

// Enters every node of the cells on the way down, the lowest first, so that few of the others need
// a place in the beam. Among them is node 0: everything can be reached from there, so a beam that
// finds too little elsewhere goes on from it.
Result<void> CandidateFinder::Descend(const Search& search, WalkSupply& supply) {
  const Buffer<Cell>& cells = search.map.cells;
  const std::size_t record_bytes = supply.ground(search.map).record_bytes;
  path_.clear();
  std::size_t scored = 0;
  for (Cell cell = cells[0]; cell.count != 0;) {
    path_.push_back(cell);
    scores_.resize(std::max(scores_.size(), scored + RoundUp(cell.count, kScoreGroup)));
    float* scores = &scores_[std::exchange(scored, scored + cell.count)];
    WINNOW_ASSIGN(const std::byte* records, supply.FetchCell(cell));
    if (cell.children != 0) Prefetch(&cells[cell.children], cell.count * sizeof(Cell));
    if (cell.first != 0) Prefetch(records, std::min(cell.count * record_bytes, kPageBytes));
    search.query.ScoreRun(records, cell.count, scores);
    if (cell.children == 0) break;
    ScoredNode best(scores[0], 0);
    for (std::uint32_t i = 1; i < cell.count; ++i) best = std::min(best, {scores[i], i});
    cell = cells[cell.children + best.node()];
  }
  search.work.codes_scored += scored;
  for (auto cell = path_.rbegin(); cell != path_.rend(); ++cell) {
    scored -= cell->count;
    walker_.Enter(cell->first, &scores_[scored], cell->count);
  }
  return {};
}

}  // namespace winnow
