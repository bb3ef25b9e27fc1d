#include "vector/candidate_finder.h"

namespace winnow {

Result<std::span<const ScoredNode>> CandidateFinder::Walk(const Search& search, std::size_t width,
                                                          std::size_t count) {
  WalkSupply supply(search.codes, search.graph, walker_, search.reads);
  walker_.Start(supply.ground(), width, std::max(width, count));
  WINNOW_TRY(Descend(search, supply));
  return Run(search, supply);
}

Result<std::span<const ScoredNode>> CandidateFinder::Widen(const Search& search,
                                                           std::size_t width) {
  WalkSupply supply(search.codes, search.graph, walker_, search.reads);
  walker_.Widen(width);
  return Run(search, supply);
}

Result<std::span<const ScoredNode>> CandidateFinder::Run(const Search& search, WalkSupply& supply) {
  const auto score = [&query = search.query, records = supply.ground().records](
                         auto nodes, float* out) { query.ScoreListed(records, nodes, out); };
  if (supply.is_whole()) {
    walker_.Run(score, search.work);
  } else {
    walker_.Run(score, search.work, supply);
    WINNOW_TRY(supply.TakeFailure());
  }
  return walker_.found();
}

// Enters the best node of each cell on the way down. Also node 0: everything can be reached from
// there, so a beam that finds too little elsewhere goes on from it.
Result<void> CandidateFinder::Descend(const Search& search, WalkSupply& supply) {
  const Buffer<Cell>& cells = search.map.cells;
  for (Cell cell = cells[0]; cell.count != 0;) {
    scores_.resize(std::max(scores_.size(), RoundUp(cell.count, kScoreGroup)));
    if (cell.children != 0) Prefetch(&cells[cell.children], cell.count * sizeof(Cell));
    WINNOW_ASSIGN(const std::byte* records, supply.FetchCell(cell));
    search.query.ScoreRun(records, cell.count, scores_.data());
    search.work.codes_scored += cell.count;
    if (cell.first == 0) walker_.Enter(0, scores_[0]);
    ScoredNode best(scores_[0], 0);
    for (std::uint32_t i = 1; i < cell.count; ++i) best = std::min(best, {scores_[i], i});
    walker_.Enter(cell.first + best.node(), best.score());
    if (cell.children == 0) break;
    cell = cells[cell.children + best.node()];
  }
  return {};
}

}  // namespace winnow
