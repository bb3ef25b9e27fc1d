#include "vector/candidate_finder.h"

namespace winnow {

std::span<const ScoredNode> CandidateFinder::Walk(const CodeSet& codes, const Graph& graph,
                                                  const RecordScorer& query, std::size_t width,
                                                  std::size_t count, SearchWork& work) {
  walker_.Start(codes, graph, width, std::max(width, count));
  Descend(codes, query, work);
  return Widen(codes, query, width, work);
}

std::span<const ScoredNode> CandidateFinder::Widen(const CodeSet& codes, const RecordScorer& query,
                                                   std::size_t width, SearchWork& work) {
  walker_.Widen(width);
  const std::byte* records = codes.records.data();
  walker_.Run([&](auto nodes, float* out) { query.ScoreListed(records, nodes, out); }, work);
  return walker_.found();
}

// Enters the best node of each cell on the way down. Also node 0: everything can be reached from
// there, so a beam that finds too little elsewhere goes on from it.
void CandidateFinder::Descend(const CodeSet& codes, const RecordScorer& query, SearchWork& work) {
  for (Cell cell = codes.cells[0]; cell.count != 0;) {
    scores_.resize(std::max(scores_.size(), RoundUp(cell.count, kScoreGroup)));
    if (cell.children != 0) Prefetch(&codes.cells[cell.children], cell.count * sizeof(Cell));
    query.ScoreRun(codes.Record(cell.first), cell.count, scores_.data());
    work.codes_scored += cell.count;
    if (cell.first == 0) walker_.Enter(0, scores_[0]);
    ScoredNode best(scores_[0], 0);
    for (std::uint32_t i = 1; i < cell.count; ++i) best = std::min(best, {scores_[i], i});
    walker_.Enter(cell.first + best.node(), best.score());
    if (cell.children == 0) return;
    cell = codes.cells[cell.children + best.node()];
  }
}

}  // namespace winnow
