#include "vector/group_scorer.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace winnow {
namespace {

template <class T>
T ValueOr(const std::vector<T>& values, std::uint32_t node, T otherwise) {
  return values.empty() ? otherwise : values[node];
}

}  // namespace

GroupScorer::GroupScorer(const NodeMetric& metric) : metric_(metric) {
  while (from_.size() < kTableRows) from_.emplace_back(metric);
}

void GroupScorer::SetGroup(std::span<const std::uint32_t> members) {
  const CodeSet& codes = metric_.codes();
  const std::size_t count = RoundUp(members.size(), kHands);
  members_.assign(members.begin(), members.end());
  members_.resize(count, members.back());
  squared_norms_.resize(count);
  squared_errors_.resize(count);
  stretches_.resize(count);
  scores_.resize(std::max(scores_.size(), kTableRows * count));
  for (std::size_t i = 0; i < count; ++i) {
    Prefetch(codes.Record(members_[i]), codes.codebook->record_bytes());
    const NodeMetric::Lengths lengths = ValueOr(metric_.lengths_, members_[i], {});
    squared_norms_[i] = lengths.vector;
    squared_errors_[i] = lengths.error;
    stretches_[i] = ValueOr(metric_.stretches_, members_[i], 1.0F);
  }
}

void GroupScorer::Score(std::span<const std::uint32_t> nodes) {
  std::array<const RecordScorer*, kTableRows> scorers{};
  for (std::size_t i = 0; i < kTableRows; ++i) {
    if (i < nodes.size()) from_[i].From(nodes[i]);
    scorers[i] = &from_[std::min(i, nodes.size() - 1)].scorer_;
  }
  RecordScorer::ScoreTable(scorers, metric_.codes().records.data(), members_, scores_.data());
}

// Each distance carries its member's place in its lowest bits, so a minimum finds both.
void GroupScorer::Pick(std::size_t place, Picks& picks) const {
  constexpr std::size_t kLanes = 4;
  using Floats [[gnu::vector_size(4 * kLanes)]] = float;
  using Bits [[gnu::vector_size(4 * kLanes)]] = std::uint32_t;
  constexpr std::uint32_t kPlaceBits = kMembersMax - 1;
  const Floats least = Floats{} + std::numeric_limits<float>::min();  // Denormals are slow.
  const Floats most = Floats{} + std::numeric_limits<float>::max();

  const std::uint32_t node = from_[place].node_;
  const NodeMetric::Lengths own = ValueOr(metric_.lengths_, node, {});
  const float* scores = &scores_[place * members_.size()];
  std::array<Floats, kHands / kLanes> nearest = {most, most};
  Bits places = {0, 1, 2, 3};
  for (std::size_t at = 0; at < members_.size();) {
    for (Floats& best : nearest) {
      const auto load = [at](const float* values) {
        return LoadUnaligned<Floats>(reinterpret_cast<const std::byte*>(values + at));
      };
      const Floats estimate = load(scores) + (own.vector + load(squared_norms_.data()));
      const Floats coded =
          NodeMetric::kCodedShareMin * (estimate + (own.error + load(squared_errors_.data())));
      Floats distance = (estimate > coded ? estimate : coded) * load(stretches_.data());
      distance = distance > least ? distance : least;
      const auto marked =
          std::bit_cast<Floats>((std::bit_cast<Bits>(distance) & ~kPlaceBits) | places);
      best = marked < best ? marked : best;
      places += kLanes;
      at += kLanes;
    }
  }
  const float own_stretch = ValueOr(metric_.stretches_, node, 1.0F);
  for (std::size_t hand = 0; hand < kHands; ++hand) {
    const auto bits = std::bit_cast<std::uint32_t>(nearest[hand / kLanes][hand % kLanes]);
    const std::size_t member = std::min<std::size_t>(bits & kPlaceBits, members_.size() - 1);
    const float distance = std::bit_cast<float>(bits & ~kPlaceBits) * own_stretch;
    picks[hand] = {std::min(distance, std::numeric_limits<float>::max()), members_[member]};
  }
}

}  // namespace winnow
