#pragma once

#include "text/match_node.h"
#include "text/posting_cursor.h"
#include "text/term_scorer.h"

namespace winnow {

// The rows that have one term.
class TermNode final : public MatchNode {
 public:
  // `lengths` are needed only if the scorer has a weight.
  TermNode(const Postings& postings, const TermScorer& scorer, RowLengths lengths,
           TextLedger& ledger);

  double BoundIn(RowWindow window) override;
  RowWindow NextWindow(std::uint32_t begin, double need) override;
  void Collect(RowWindow window, double need, TextHits& out) override;
  void Probe(std::span<const TextHit> in, double need, TextHits& out) override;
  void Mark(RowWindow window, Words bits, TextHits& scratch) override;

  PostingCursor& cursor() { return cursor_; }

 private:
  double BoundOf(std::uint32_t block) {
    if (block != bounded_) {
      bounded_ = block;
      block_bound_ = scorer_.weight == 0 ? bound_ : scorer_.Bound(cursor_.ImpactsOf(block));
    }
    return block_bound_;
  }
  // These two are of the loaded block.
  void CollectBlock(std::uint32_t begin, std::uint32_t end, double need, TextHits& out);
  void ProbeBlock(std::span<const TextHit> in, std::size_t first, double need, TextHits& out);

  PostingCursor cursor_;
  TermScorer scorer_;
  RowLengths lengths_;
  TextWork& work_;
  std::uint32_t bounded_ = ~0U;
  double block_bound_ = 0;
  // The blocks [skipped_begin_, skipped_end_) all score less than skipped_need_.
  std::uint32_t skipped_begin_ = 0;
  std::uint32_t skipped_end_ = 0;
  double skipped_need_ = 0;
};

}  // namespace winnow
