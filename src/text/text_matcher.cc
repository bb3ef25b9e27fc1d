#include "text/text_matcher.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/top_k.h"
#include "text/match_tree.h"
#include "text/row_ranker.h"

namespace winnow {
namespace {

// The best rows so far, of those that come in ascending order.
class BestScoredRows {
 public:
  explicit BestScoredRows(const TextMatcher::BestRequest& request)
      : best_(request.k), floor_(request.floor), keeps_ties_(request.keeps_ties) {}

  // What the next must score. `step` parts one score from the next.
  [[nodiscard]] double Need(double step) const {
    return best_.full() ? best_.worst().score + (keeps_ties_ ? 0 : step) : floor_;
  }

  void Offer(const ScoredRow& row) {
    if (row.score < floor_) return;
    if (!keeps_ties_ || !best_.full()) {
      best_.Offer(row);
      return;
    }
    const ScoredRow worst = best_.worst();
    const ScoredRow loser = best_.Offer(row) ? worst : row;
    if (best_.worst().score != worst.score) ties_.clear();
    if (loser.score == best_.worst().score) ties_.push_back(loser);
  }

  std::vector<ScoredRow> Take() {
    const std::span<const ScoredRow> best = best_.Sort();
    ties_.insert(ties_.begin(), best.begin(), best.end());
    return std::move(ties_);
  }

 private:
  struct IsBetter {
    bool operator()(const ScoredRow& a, const ScoredRow& b) const {
      return a.score != b.score ? a.score > b.score : a.row < b.row;
    }
  };

  TopK<ScoredRow, IsBetter> best_;
  std::vector<ScoredRow> ties_;  // With its worst.
  double floor_;
  bool keeps_ties_;
};

}  // namespace

class TextMatcher::State {
 public:
  State(std::shared_ptr<const TextSearch> search, std::uint32_t part, ReadStream& reads,
        const StopSignal& stop)
      : search_(std::move(search)), context_(*search_, part, reads, stop) {}

  TextLedger& ledger() { return context_.ledger(); }

  Result<void> Narrow(std::uint32_t first_row, Words mask) {
    MatchNode* tree = Tree(false);
    const std::uint32_t rows = context_.rows();
    const std::size_t count =
        first_row < rows ? std::min<std::size_t>(64 * mask.size(), rows - first_row) : 0;
    bits_.Reset(64 * mask.size());
    if (tree != nullptr && count != 0) {
      const RowWindow window{first_row, static_cast<std::uint32_t>(first_row + count)};
      // Looking a row up costs about as much as listing four.
      if (4 * CountBits(mask) * rows >= tree->cost() * count) {
        tree->Mark(window, bits_.words(), hits_);
      } else {
        rows_.clear();
        AppendBits(mask, first_row, rows_);
        while (!rows_.empty() && rows_.back() >= window.end) rows_.pop_back();
        WINNOW_TRY(ForEachMatch(tree, rows_, [&](std::size_t i, double /*score*/) {
          SetBit(bits_.words(), rows_[i] - first_row);
        }));
      }
    }
    for (std::size_t i = 0; i < mask.size(); ++i) mask[i] &= bits_.words()[i];
    return ledger().Check();
  }

  Result<void> Keep(std::vector<std::uint32_t>& rows) {
    std::size_t kept = 0;
    WINNOW_TRY(ForEachMatch(Tree(false), rows,
                            [&](std::size_t i, double /*score*/) { rows[kept++] = rows[i]; }));
    rows.resize(kept);
    return {};
  }

  Result<void> Score(std::span<const std::uint32_t> rows, double* scores) {
    if (RowRanker* ranker = OwnRanker()) {
      ranker->Rank(rows, scores);
      return ledger().Check();
    }
    std::fill_n(scores, rows.size(), 0);
    const double offset = search_->score_offset();
    return ForEachMatch(Tree(search_->ranker() == Ranker::kOkapi), rows,
                        [&](std::size_t i, double score) { scores[i] = score + offset; });
  }

  Result<std::vector<ScoredRow>> FindBest(const BestRequest& request) {
    constexpr std::uint32_t kWindowRowsMax = 65536;
    MatchNode* tree = Tree(search_->ranker() != Ranker::kNone);
    WINNOW_TRY(ledger().Check());
    if (tree == nullptr || request.k == 0) return std::vector<ScoredRow>();
    const ScoreGrid grid = search_->grid();
    const double step = search_->ranker() == Ranker::kOkapi ? grid.step() : 1;
    offset_ = search_->score_offset();
    batch_rows_ = 1;
    BestScoredRows best(request);
    hits_.clear();
    double need = grid.RoundUp(best.Need(step) - offset_);
    for (std::uint32_t begin = 0; begin < context_.rows();) {
      RowWindow window = tree->NextWindow(begin, need);
      if (window.begin >= context_.rows()) break;
      window.end = std::min(window.end, context_.rows());
      begin = window.end = window.begin + std::min(window.end - window.begin, kWindowRowsMax);
      tree->Collect(window, need, hits_);
      WINNOW_TRY(context_.stop().Check());
      if (hits_.size() < batch_rows_) continue;
      WINNOW_TRY(OfferHits(request, best));
      need = grid.RoundUp(best.Need(step) - offset_);
    }
    WINNOW_TRY(OfferHits(request, best));
    return best.Take();
  }

 private:
  MatchNode* Tree(bool is_scored) {
    std::optional<MatchTree>& tree = is_scored ? scored_tree_ : plain_tree_;
    if (!tree) tree = BuildMatchTree(context_, is_scored);
    return tree->get();
  }

  // Null where the tree's own scores serve.
  RowRanker* OwnRanker() {
    if (search_->ranker() == Ranker::kOkapi || search_->ranker() == Ranker::kNone) return nullptr;
    if (!ranker_) ranker_.emplace(context_);
    return &*ranker_;
  }

  template <class Visit>
  Result<void> ForEachMatch(MatchNode* tree, std::span<const std::uint32_t> rows, Visit visit) {
    constexpr std::size_t kProbedMax = 4096;
    for (std::size_t first = 0; tree != nullptr && first < rows.size(); first += kProbedMax) {
      if (first != 0) WINNOW_TRY(context_.stop().Check());
      probed_.resize(std::min(kProbedMax, rows.size() - first));
      for (std::size_t i = 0; i < probed_.size(); ++i) probed_[i] = {0, rows[first + i], 0};
      hits_.clear();
      tree->Probe(probed_, 0, hits_);
      for (const TextHit& hit : hits_) visit(first + hit.tag, hit.score);
    }
    return ledger().Check();
  }

  // Empties hits_. While most are not allowed, they are gathered in ever larger batches.
  Result<void> OfferHits(const BestRequest& request, BestScoredRows& best) {
    constexpr std::size_t kBatchRowsMax = 1024;
    WINNOW_TRY(ledger().Check());
    if (hits_.empty()) return {};
    rows_.resize(hits_.size());
    for (std::size_t i = 0; i < hits_.size(); ++i) rows_[i] = hits_[i].row;
    if (request.allow) {
      WINNOW_TRY(request.allow(rows_));
      batch_rows_ = 2 * rows_.size() < hits_.size() ? std::min(2 * batch_rows_, kBatchRowsMax)
                                                    : DivideUp(batch_rows_, 2);
    }
    if (RowRanker* ranker = OwnRanker()) {
      scores_.resize(rows_.size());
      ranker->Rank(rows_, scores_.data());
      for (std::size_t i = 0; i < rows_.size(); ++i) best.Offer({scores_[i], rows_[i]});
    } else {
      auto hit = hits_.begin();
      for (const std::uint32_t row : rows_) {
        while (hit->row != row) ++hit;
        best.Offer({hit->score + offset_, row});
      }
    }
    hits_.clear();
    return ledger().Check();
  }

  std::shared_ptr<const TextSearch> search_;
  MatchContext context_;
  std::optional<MatchTree> plain_tree_;  // These three are made on first use.
  std::optional<MatchTree> scored_tree_;
  std::optional<RowRanker> ranker_;
  double offset_ = 0;
  std::size_t batch_rows_ = 1;
  TextHits probed_;
  TextHits hits_;
  std::vector<std::uint32_t> rows_;
  std::vector<double> scores_;
  Bitset bits_;
};

TextMatcher::TextMatcher(std::shared_ptr<const TextSearch> search, std::uint32_t part,
                         ReadStream& reads, const StopSignal& stop)
    : state_(std::make_unique<State>(std::move(search), part, reads, stop)) {}
TextMatcher::TextMatcher(TextMatcher&&) noexcept = default;
TextMatcher& TextMatcher::operator=(TextMatcher&&) noexcept = default;
TextMatcher::~TextMatcher() = default;

Result<void> TextMatcher::Narrow(std::uint32_t first_row, Words mask) {
  return state_->Narrow(first_row, mask);
}

Result<void> TextMatcher::Keep(std::vector<std::uint32_t>& rows) { return state_->Keep(rows); }

Result<void> TextMatcher::Score(std::span<const std::uint32_t> rows, double* scores) {
  return state_->Score(rows, scores);
}

Result<std::vector<ScoredRow>> TextMatcher::FindBest(const BestRequest& request) {
  return state_->FindBest(request);
}

TextWork TextMatcher::TakeWork() { return std::exchange(state_->ledger().work, {}); }

}  // namespace winnow
