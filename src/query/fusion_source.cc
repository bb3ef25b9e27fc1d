#include <algorithm>

#include "query/row_source.h"

namespace winnow {
namespace {

class Fused final : public RowSource {
 public:
  Fused(std::vector<FusionLeg> legs, double rank_constant, DerivedInputs& derived,
        const MemoryBudget& memory)
      : legs_(std::move(legs)),
        rank_constant_(rank_constant),
        derived_(derived),
        memory_(memory, MemoryUse::kQueries) {}

  Result<bool> Next(std::size_t /*wanted*/, Rows& rows) override {
    if (leg_ < legs_.size()) {
      WINNOW_TRY(Step(legs_[leg_]));
      if (leg_ < legs_.size()) return true;
      derived_.fusion_scores.Assign(std::move(scores_), std::plus());
      derived_.distances.Assign(std::move(distances_),
                                [](double a, double b) { return std::min(a, b); });
    }
    const std::vector<RowScores::Entry>& all = derived_.fusion_scores.entries();
    const std::size_t end = std::min<std::size_t>(all.size(), given_ + kBlockRows);
    rows.addresses.reserve(rows.size() + end - given_);
    for (; given_ < end; ++given_) rows.addresses.push_back(all[given_].address);
    return given_ < all.size();
  }

 private:
  Result<void> Step(FusionLeg& leg) {
    batch_.Clear();
    WINNOW_ASSIGN(const bool more, leg.rows->Next(kBlockRows, batch_));
    if (scores_.empty()) scores_.reserve(legs_.size() * batch_.size());
    for (const RowAddress row : batch_.addresses) {
      scores_.push_back({row, leg.weight / (rank_constant_ + static_cast<double>(++rank_))});
    }
    if (!more) {
      // A KNN leg has left its own there.
      const RowScores found = std::exchange(derived_.distances, {});
      distances_.insert(distances_.end(), found.entries().begin(), found.entries().end());
      leg.rows = nullptr;
      rank_ = 0;
      ++leg_;
    }
    return memory_.Resize(2 * (scores_.capacity() + distances_.capacity()) * sizeof(scores_[0]),
                          "the fusion");
  }

  std::vector<FusionLeg> legs_;
  const double rank_constant_;
  DerivedInputs& derived_;
  Reservation memory_;
  std::size_t leg_ = 0;
  std::uint64_t rank_ = 0;
  Rows batch_;
  std::vector<RowScores::Entry> scores_;
  std::vector<RowScores::Entry> distances_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> FuseRows(std::vector<FusionLeg> legs, double rank_constant,
                                    DerivedInputs& derived, const MemoryBudget& memory) {
  return std::make_unique<Fused>(std::move(legs), rank_constant, derived, memory);
}

}  // namespace winnow
