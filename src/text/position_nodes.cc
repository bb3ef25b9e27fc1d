#include "text/position_nodes.h"

#include <algorithm>

#include "text/span_matcher.h"
#include "text/term_node.h"

namespace winnow {
namespace {

// A phrase occurs no more often than any of its words. So each word, scored with the weight of the
// whole, bounds it, and positions are read only for the rows that pass all those bounds.
class PhraseNode final : public MatchNode {
 public:
  PhraseNode(std::span<const PhraseWord> words, const TermScorer& scorer, RowLengths lengths,
             std::uint64_t extra_cost, TextLedger& ledger)
      : scorer_(scorer), lengths_(lengths) {
    for (const PhraseWord& word : words) {
      words_.push_back(
          {std::make_unique<TermNode>(*word.postings, scorer, lengths, ledger), word.offset});
    }
    std::ranges::sort(words_, {}, [](const Word& word) { return word.node->cost(); });
    cost_ = words_[0].node->cost() + extra_cost;
    bound_ = words_[0].node->bound();
    for (const Word& word : words_) bound_ = std::min(bound_, word.node->bound());
  }

  double BoundIn(RowWindow window) override {
    return std::min(bound_, words_[0].node->BoundIn(window));
  }

  RowWindow NextWindow(std::uint32_t begin, double need) override {
    return need > bound_ ? kNoWindow : words_[0].node->NextWindow(begin, need);
  }

  void Collect(RowWindow window, double need, TextHits& out) override {
    hits_.clear();
    words_[0].node->Collect(window, need, hits_);
    for (TextHit& hit : hits_) hit.score = 0;
    Refine(1, need, out);
  }

  void Probe(std::span<const TextHit> in, double need, TextHits& out) override {
    hits_.assign(in.begin(), in.end());
    for (std::uint32_t i = 0; i < hits_.size(); ++i) hits_[i].tag = i;
    Refine(0, need, out);
  }

 private:
  struct Word {
    std::unique_ptr<TermNode> node;
    std::uint32_t offset;
  };

  void Refine(std::size_t first, double need, TextHits& out) {
    for (std::size_t i = first; i < words_.size() && !hits_.empty(); ++i) {
      found_.clear();
      words_[i].node->Probe(hits_, need, found_);
      for (TextHit& hit : found_) hit = hits_[hit.tag];
      hits_.swap(found_);
    }
    for (const TextHit& hit : hits_) {
      const std::size_t count = CountIn(hit.row);
      if (count == 0) continue;
      const double score = scorer_.weight == 0
                               ? bound_
                               : scorer_.Score(static_cast<double>(count), lengths_[hit.row]);
      if (hit.score + score >= need) out.push_back({score, hit.row, hit.tag});
    }
  }

  // `row` has every word.
  std::size_t CountIn(std::uint32_t row) {
    ReadPositions(words_[0], row, firsts_);
    for (std::size_t i = 1; i < words_.size() && !firsts_.empty(); ++i) {
      ReadPositions(words_[i], row, positions_);
      const std::int64_t shift = std::int64_t{words_[i].offset} - words_[0].offset;
      std::size_t kept = 0;
      auto position = positions_.begin();
      for (const std::uint32_t first : firsts_) {
        while (position != positions_.end() && *position < first + shift) ++position;
        if (position != positions_.end() && *position == first + shift) firsts_[kept++] = first;
      }
      firsts_.resize(kept);
    }
    return firsts_.size();
  }

  static void ReadPositions(Word& word, std::uint32_t row, std::vector<std::uint32_t>& positions) {
    PostingCursor& cursor = word.node->cursor();
    cursor.Load(cursor.FindBlock(row));
    positions.clear();
    if (cursor.size() != 0) cursor.AppendPositions(cursor.Search(row), positions);
  }

  std::vector<Word> words_;  // The rarest first.
  TermScorer scorer_;
  RowLengths lengths_;
  TextHits hits_;  // With the scores that they came with.
  TextHits found_;
  std::vector<std::uint32_t> firsts_;  // The positions of words_[0] where the phrase may be.
  std::vector<std::uint32_t> positions_;
};

class PlacesNode final : public MatchNode {
 public:
  PlacesNode(const PlanNode& placed, MatchTree candidates, RowLengths lengths,
             MatchContext& context)
      : candidates_(std::move(candidates)),
        spans_(context.plan(), placed.parts[0], &context.stop()),
        lengths_(lengths),
        context_(context) {
    cost_ = candidates_->cost();
    bound_ = candidates_->bound();
  }

  double BoundIn(RowWindow window) override { return candidates_->BoundIn(window); }

  RowWindow NextWindow(std::uint32_t begin, double need) override {
    return candidates_->NextWindow(begin, need);
  }

  void Collect(RowWindow window, double need, TextHits& out) override {
    hits_.clear();
    candidates_->Collect(window, need, hits_);
    Verify(out);
  }

  void Probe(std::span<const TextHit> in, double need, TextHits& out) override {
    hits_.clear();
    candidates_->Probe(in, need, hits_);
    Verify(out);
  }

 private:
  void Verify(TextHits& out) {
    std::size_t i = 0;
    const SpanMatcher::PositionsOf positions_of = [&](std::uint32_t term) {
      return context_.OccurrencesOf(term).positions(i);
    };
    for (std::size_t first = 0; first < hits_.size(); first += rows_.size()) {
      rows_.resize(std::min(TermOccurrences::kBatchRows, hits_.size() - first));
      for (i = 0; i < rows_.size(); ++i) rows_[i] = hits_[first + i].row;
      for (const std::uint32_t term : spans_.terms())
        context_.OccurrencesOf(term).Load(rows_, true);
      for (i = 0; i < rows_.size() && !context_.ledger().failure; ++i) {
        Result<bool> holds = spans_.Match(positions_of, lengths_[rows_[i]], nullptr);
        if (!holds) return context_.ledger().Record(Fail(std::move(holds.error())));
        if (*holds) out.push_back(hits_[first + i]);
      }
    }
  }

  MatchTree candidates_;
  SpanMatcher spans_;
  RowLengths lengths_;
  MatchContext& context_;
  TextHits hits_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace

MatchTree MatchPhrase(std::span<const PhraseWord> words, const TermScorer& scorer,
                      RowLengths lengths, std::uint64_t extra_cost, TextLedger& ledger) {
  return std::make_unique<PhraseNode>(words, scorer, lengths, extra_cost, ledger);
}

MatchTree MatchPlaces(const PlanNode& placed, MatchTree candidates, MatchContext& context) {
  if (candidates == nullptr) return nullptr;
  const RowLengths lengths = context.LengthsOf(placed.number);
  if (lengths.start == nullptr) return nullptr;
  return std::make_unique<PlacesNode>(placed, std::move(candidates), lengths, context);
}

}  // namespace winnow
