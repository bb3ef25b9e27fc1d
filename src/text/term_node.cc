#include "text/term_node.h"

#include <algorithm>

#include "base/sift.h"

namespace winnow {

TermNode::TermNode(const Postings& postings, const TermScorer& scorer, RowLengths lengths,
                   TextLedger& ledger)
    : cursor_(postings, ledger), scorer_(scorer), lengths_(lengths), work_(ledger.work) {
  cost_ = postings.rows;
  bound_ = scorer.Bound(postings.impacts);
}

double TermNode::BoundIn(RowWindow window) {
  constexpr std::uint32_t kBlocksMax = 8;  // More would seldom bound it lower than all do.
  std::uint32_t block = cursor_.FindBlock(window.begin);
  if (cursor_.IsLoaded(block) && cursor_.LastRowOf(block) >= window.end - 1 &&
      cursor_.CountBelow(window.begin) == cursor_.CountBelow(window.end)) {
    return 0;
  }
  if (cursor_.LastRowOf(std::min(block + kBlocksMax, cursor_.last_block())) < window.end - 1) {
    return bound_;
  }
  double bound = BoundOf(block);
  while (cursor_.LastRowOf(block) < window.end - 1) bound = std::max(bound, BoundOf(++block));
  return std::min(bound, bound_);
}

RowWindow TermNode::NextWindow(std::uint32_t begin, double need) {
  if (need > bound_) return kNoWindow;
  const std::uint32_t first = cursor_.FindBlock(begin);
  std::uint32_t block = first;
  if (need > 0) {
    if (need >= skipped_need_ && first >= skipped_begin_) block = std::max(first, skipped_end_);
    while (block <= cursor_.last_block() && BoundOf(block) < need) ++block;
    skipped_begin_ = first;
    skipped_end_ = block;
    skipped_need_ = need;
    if (block > cursor_.last_block()) return kNoWindow;
  }
  if (block != first) begin = cursor_.LastRowOf(block - 1) + 1;
  if (cursor_.IsLoaded(block)) {
    const std::uint32_t passed = cursor_.CountBelow(begin);
    if (passed == cursor_.size()) return kNoWindow;
    begin = cursor_.row(passed);
  }
  return {begin, cursor_.LastRowOf(block) + 1};
}

void TermNode::Collect(RowWindow window, double need, TextHits& out) {
  if (need > bound_) return;
  for (std::uint32_t block = cursor_.FindBlock(window.begin);; ++block) {
    if (need <= 0 || BoundOf(block) >= need) {
      cursor_.Load(block);
      CollectBlock(cursor_.CountBelow(window.begin), cursor_.CountBelow(window.end), need, out);
    }
    if (cursor_.LastRowOf(block) >= window.end - 1) return;
  }
}

void TermNode::CollectBlock(std::uint32_t begin, std::uint32_t end, double need, TextHits& out) {
  if (begin == end) return;
  const std::size_t count = end - begin;
  if (scorer_.weight == 0) {
    out.resize(out.size() + count);
    TextHit* hits = &out[out.size() - count];
    for (std::size_t i = 0; i < count; ++i) hits[i] = {bound_, cursor_.row(begin + i), 0};
    return;
  }
  const std::uint32_t* counts = cursor_.Counts().data() + begin;
  std::array<std::int32_t, kPackedBlockSize> lengths;  // Signed, to convert in vector registers.
  std::array<double, kPackedBlockSize> scores;
  for (std::size_t i = 0; i < count; ++i) {
    lengths[i] = static_cast<std::int32_t>(lengths_[cursor_.row(begin + i)]);
  }
  const TermScorer scorer = scorer_;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    scores[i] = scorer.Score(static_cast<std::int32_t>(counts[i] + 1), lengths[i]);
  }
  work_.rows_scored += count;
  ForEachWhere(
      count, [&](std::size_t i) { return scores[i] >= need; },
      [&](std::size_t i) { out.push_back({scores[i], cursor_.row(begin + i), 0}); });
}

void TermNode::Probe(std::span<const TextHit> in, double need, TextHits& out) {
  constexpr std::size_t kWeighedMax = 32;  // Of more rows, one would seldom be worth no look.
  for (std::size_t first = 0, end = 0; first < in.size(); first = end) {
    const std::uint32_t block = cursor_.FindBlock(in[first].row);
    const std::uint32_t last_row = cursor_.LastRowOf(block);
    double best = in[first].score;
    for (end = first + 1; end < in.size() && in[end].row <= last_row; ++end) {
      best = std::max(best, in[end].score);
      if (end - first < kWeighedMax) continue;
      end = std::ranges::upper_bound(in.subspan(end), last_row, {}, &TextHit::row) - in.begin();
      best = need;
      break;
    }
    if (best < need && best + BoundOf(block) < need) continue;
    cursor_.Load(block);
    ProbeBlock(in.first(end), first, need, out);
  }
}

void TermNode::ProbeBlock(std::span<const TextHit> in, std::size_t first, double need,
                          TextHits& out) {
  const auto found = [&](std::size_t i, std::uint32_t index) {
    double score = bound_;
    if (scorer_.weight != 0) {
      score = scorer_.Score(cursor_.Counts()[index] + 1, lengths_[in[i].row]);
      ++work_.rows_scored;
    }
    if (in[i].score + score >= need)
      out.push_back({score, in[i].row, static_cast<std::uint32_t>(i)});
  };
  // Each of the shorter list is searched for in the longer.
  if (in.size() - first > 16) {
    const std::uint32_t begin = cursor_.CountBelow(in[first].row);
    const std::uint32_t end = cursor_.CountBelow(in.back().row + 1);
    if (4 * std::size_t{end - begin} < in.size() - first) {
      for (std::uint32_t index = begin; index < end; ++index) {
        const std::uint32_t row = cursor_.row(index);
        first = std::ranges::lower_bound(in.subspan(first), row, {}, &TextHit::row) - in.begin();
        if (in[first].row == row) found(first, index);
      }
      return;
    }
  }
  for (std::array<std::uint32_t, 64> indexes; first < in.size(); first += indexes.size()) {
    const std::size_t count = std::min(indexes.size(), in.size() - first);
    std::uint64_t matches = 0;
    for (std::size_t i = 0; i < count; ++i) {
      indexes[i] = cursor_.Search(in[first + i].row);
      matches |= std::uint64_t{cursor_.row(indexes[i]) == in[first + i].row} << i;
    }
    ForEachBit({&matches, 1}, [&](std::uint32_t i) { found(first + i, indexes[i]); });
  }
}

void TermNode::Mark(RowWindow window, Words bits, TextHits& /*scratch*/) {
  cursor_.ForEachRow(window.begin, window.end,
                     [&](std::uint32_t row) { SetBit(bits, row - window.begin); });
}

}  // namespace winnow
