#include "query/effort.h"

#include <algorithm>
#include <cmath>

namespace winnow {
namespace {

constexpr std::size_t kCandidatesMin = 20;  // Codes are chosen to have the nearest among so many.
constexpr double kWideningMax = 8;
constexpr std::size_t kRaiseFactor = 4;
constexpr int kRaisesMax = 3;

std::size_t Times(double factor, std::size_t count) {
  return static_cast<std::size_t>(std::ceil(factor * static_cast<double>(count)));
}

std::size_t CandidatesFor(const SearchOptions& options) {
  if (!options.rescore) return options.k;
  if (options.oversampling) return Times(*options.oversampling, options.k);
  return std::max(Times(kOversamplingDefault, options.k), kCandidatesMin);
}

}  // namespace

Effort::Effort(const SearchOptions& options)
    : options_(&options),
      width_(options.ef.value_or(DefaultEf(options.k))),
      candidates_(CandidatesFor(options)),
      rescores_(options.rescore) {}

// A beam needs less to spare the more nodes it is to find, so each further one adds less than each
// of the first k did: 0.6 at the least effort, and 2.5 at the default.
std::size_t Effort::WidthFor(std::size_t rank) const {
  if (rank <= k()) return width_;
  const double each = 0.3 + 0.3 * static_cast<double>(width_) / options_->k;
  return width_ + Times(std::min(each, 2.5), rank - k());
}

Effort Effort::WithoutRescoring() const {
  Effort effort = *this;
  effort.candidates_ = k();
  effort.rescores_ = false;
  return effort;
}

Effort Effort::ForStrangeness(float strangeness) const {
  constexpr double kStrangenessUsual = 4;
  Effort effort = *this;
  if (!options_->rescore || strangeness <= kStrangenessUsual) return effort;
  const double widening = std::min(strangeness / kStrangenessUsual, kWideningMax);
  if (!options_->ef) effort.width_ = Times(widening, width_);
  if (!options_->oversampling) effort.candidates_ = Times(widening, candidates_);
  return effort;
}

// In data of intrinsic dimension D, the n-th squared distance grows as n^(2 / D).
Reach Effort::ReachFor(std::size_t rank, std::size_t width, std::optional<float> zero) const {
  constexpr double kDimensionUsual = 28;
  // After a raise, the estimates are known to say little.
  if (!zero || raises_ != 0) return Reach::Of(width);
  const double ranks = static_cast<double>(width) / static_cast<double>(rank);
  // Whoever asks for much effort gets all of the beam, whatever the distances.
  constexpr double kRanksForAll = 10;
  const double share = std::min(ranks / kRanksForAll, 1.0);
  return {.least = width <= rank ? width : rank + Times(share, width - rank),
          .most = Times(kWideningMax, width),
          .rank = rank,
          .ratio = static_cast<float>(std::pow(ranks, 2 / kDimensionUsual)),
          .zero = *zero};
}

std::size_t Effort::SecondWidth(std::size_t rank, std::size_t width, float nearest,
                                float needed) const {
  // In data of the usual dimension, the tenth is 18% farther than the first.
  constexpr float kCrowdedRatio = 1.03F;
  constexpr std::size_t kRankMin = 5;
  return is_default() && rank >= kRankMin && needed < kCrowdedRatio * nearest ? kRaiseFactor * width
                                                                              : 0;
}

std::size_t Effort::CountInDoubt(std::span<const Candidate> candidates, std::size_t rescored,
                                 float threshold) const {
  if (rescored == candidates.size()) return rescored;
  double sum = 0;
  double squares = 0;
  for (const Candidate& candidate : candidates.first(rescored)) {
    const double error = static_cast<double>(candidate.distance) - candidate.estimate;
    sum += error;
    squares += error * error;
  }
  const auto count = static_cast<double>(rescored);
  const double deviation = std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1));
  // The margin grows with the beam, so that one setting buys recall from both.
  const double margin = std::max(0.75 + std::log(static_cast<double>(width_) / options_->k), 0.0);
  const double limit = threshold - sum / count + margin * deviation;
  std::size_t end = rescored;
  while (end < candidates.size() && candidates[end].estimate <= limit) ++end;
  return end;
}

bool Effort::RaiseIfCutShort(std::span<const Candidate> rescored, float threshold) {
  if (options_->oversampling || !options_->rescore || raises_ == kRaisesMax ||
      rescored.size() < candidates_) {
    return false;
  }
  // How many losers stand before each winner, on average: none if the codes are perfect, and half
  // of all the losers if they tell nothing.
  constexpr double kLosersAheadMax = 0.2;
  std::size_t winners = 0;
  std::size_t losers_ahead = 0;
  for (std::size_t i = 0; i < rescored.size() && winners < options_->k; ++i) {
    if (rescored[i].distance <= threshold) losers_ahead += i - winners++;
  }
  if (losers_ahead <= Times(kLosersAheadMax, winners * (rescored.size() - winners))) return false;
  ++raises_;
  candidates_ *= kRaiseFactor;
  width_ = std::max(width_, candidates_);
  return true;
}

}  // namespace winnow
