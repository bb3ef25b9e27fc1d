// The best rows of a text search, part by part. What the larger parts gave is a floor for the rest.
#include <algorithm>
#include <numeric>

#include "query/row_source.h"

namespace winnow {
namespace {

class BestText final : public RowSource {
 public:
  BestText(Matcher& matcher, TableText& text, BestRows wanted, RowScores& weights,
           const MemoryBudget& memory)
      : matcher_(matcher),
        text_(text),
        wanted_(wanted),
        weights_(weights),
        memory_(memory, MemoryUse::kQueries),
        parts_(matcher.table().parts.size()) {
    std::iota(parts_.begin(), parts_.end(), 0);
    std::ranges::sort(parts_, {}, [&](std::uint32_t part) {
      return std::pair(matcher.table().parts[part].live_rows(), part);
    });
  }

  Result<bool> Next(std::size_t /*wanted*/, Rows& rows) override {
    if (!parts_.empty()) {
      WINNOW_TRY(SearchPart(parts_.back()));
      parts_.pop_back();
      if (!parts_.empty()) return true;
    }
    if (given_ == 0) weights_.Assign(std::move(best_));
    const std::vector<RowScores::Entry>& all = weights_.entries();
    const std::size_t end = std::min<std::size_t>(all.size(), given_ + kBlockRows);
    for (; given_ < end; ++given_) rows.addresses.push_back(all[given_].address);
    return given_ < all.size();
  }

  [[nodiscard]] std::optional<MatchCount> total() const override {
    return MatchCount{found_, found_ < wanted_.count};
  }

 private:
  Result<void> SearchPart(std::uint32_t part) {
    const PartView& view = matcher_.table().parts[part];
    if (view.live_rows() == 0) return {};
    TextMatcher::BestRequest request{
        .k = wanted_.count,
        .floor = floor_,
        .keeps_ties =
            wanted_.keeps_ties || (view.segment() == nullptr && !view.part().tail->keys_ascend()),
        .allow = {}};
    if (matcher_.has_keys() || matcher_.filter() != nullptr || view.live_rows() != view.rows()) {
      request.allow = [&](std::vector<std::uint32_t>& rows) {
        return matcher_.KeepButForText(part, rows);
      };
    }
    WINNOW_ASSIGN(const std::vector<ScoredRow> rows, text_.FindBest(part, request));
    found_ += rows.size();
    for (const ScoredRow& row : rows) best_.push_back({{part, row.row}, row.score});
    if (best_.size() >= wanted_.count) {
      const auto last = best_.begin() + static_cast<std::ptrdiff_t>(wanted_.count - 1);
      std::ranges::nth_element(best_, last, std::greater(), &RowScores::Entry::score);
      floor_ = last->score;
      std::erase_if(best_, [&](const RowScores::Entry& entry) { return entry.score < floor_; });
    }
    return memory_.Resize(best_.capacity() * sizeof(RowScores::Entry), "the text search");
  }

  Matcher& matcher_;
  TableText& text_;
  const BestRows wanted_;
  RowScores& weights_;
  Reservation memory_;
  std::vector<std::uint32_t> parts_;  // Those still to be searched, the largest last.
  std::vector<RowScores::Entry> best_;
  double floor_ = -std::numeric_limits<double>::infinity();
  std::uint64_t found_ = 0;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> BestTextRows(Matcher& matcher, TableText& text, BestRows wanted,
                                        RowScores& weights, const MemoryBudget& memory) {
  return std::make_unique<BestText>(matcher, text, wanted, weights, memory);
}

}  // namespace winnow
