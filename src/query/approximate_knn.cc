#include "query/approximate_knn.h"

#include <algorithm>

namespace winnow {
namespace {

// Fewer rescored candidates than this say too little about the error of estimates.
constexpr std::size_t kErrorSampleMin = 8;

double ShareOf(const KnnScope& scope, std::uint32_t part) {
  const std::vector<PartView>& parts = scope.table().parts;
  return static_cast<double>(parts[part].live_rows()) / parts[scope.order[0]].live_rows();
}

bool HasScannedMatches(const KnnScope& scope) {
  return !scope.matcher->keeps_all() && scope.matcher->profile(scope.order[0]).plan != Plan::kWalk;
}

Result<void> OfferEstimates(const KnnScope& scope, std::span<const Candidate> candidates,
                            NearestRows& nearest) {
  const bool is_signed = scope.metric == Metric::kInnerProduct;
  for (const Candidate& candidate : candidates) {
    const float distance = is_signed ? candidate.estimate : std::max(candidate.estimate, 0.0F);
    WINNOW_TRY(nearest.OfferNode(scope, candidate.part, candidate.node, distance));
  }
  return {};
}

}  // namespace

void ApproximateKnn::ListGroups(const KnnScope& scope) {
  groups_ = {};
  for (const std::uint32_t part : scope.order) {
    const Codebook* codebook = scope.parts[part].codebook();
    const auto has_it = [&](const Group& group) { return group.codebook == codebook; };
    if (codebook == nullptr || std::any_of(groups_.begin(), groups_.end(), has_it)) continue;
    const std::size_t count = groups_.size() + 1;
    if (all_groups_.size() < count) all_groups_.resize(count);
    groups_ = std::span(all_groups_).first(count);
    groups_.back().codebook = codebook;
  }
}

Result<void> ApproximateKnn::Run(const KnnScope& scope, const SearchOptions& options,
                                 NearestRows& nearest) {
  ListGroups(scope);
  for (Effort effort(options);; nearest.Reset(options.k)) {
    WINNOW_TRY(Attempt(scope, effort, nearest));
    const auto cut_short = [&](const Group& group) {
      return effort.RaiseIfCutShort(std::span(group.candidates).first(group.rescored),
                                    nearest.threshold());
    };
    if (std::none_of(groups_.begin(), groups_.end(), cut_short)) return {};
  }
}

Result<void> ApproximateKnn::Attempt(const KnnScope& scope, const Effort& effort,
                                     NearestRows& nearest) {
  for (Group& group : groups_) {
    group.candidates.clear();
    group.rescored = 0;
    code_query_.PrepareEstimates(*group.codebook, scope.query);
    if (group.codebook->holds_floats()) {
      WINNOW_TRY(SearchFloats(scope, effort.WithoutRescoring(), group, nearest));
      continue;
    }
    WINNOW_TRY(
        FindCandidates(scope, effort.ForStrangeness(code_query_.strangeness()), group, nearest));
    if (!effort.rescores()) {
      WINNOW_TRY(OfferEstimates(scope, group.candidates, nearest));
      group.rescored = group.candidates.size();
    } else {
      // A filtered scan costs far more than its rescoring, which is all that can lose it a row.
      const std::size_t first = effort.is_default() && HasScannedMatches(scope)
                                    ? group.candidates.size()
                                    : RoundUp(std::max(effort.k(), kErrorSampleMin), kScoreGroup);
      WINNOW_TRY(RescoreTo(std::min(first, group.candidates.size()), scope, group, nearest));
    }
  }
  for (const std::uint32_t part : scope.order) {
    if (scope.parts[part].codebook() != nullptr) continue;
    WINNOW_TRY(scope.ListMatches(part, rows_));
    scope.matcher->profile(part).plan = Plan::kScanVectors;
    WINNOW_TRY(Rescorer::ScoreRows(scope, part, rows_, nearest));
  }
  for (Group& group : groups_) {
    // Each batch sharpens the threshold and the measure of error, so the doubt is judged again.
    for (;;) {
      const std::size_t end =
          effort.CountInDoubt(group.candidates, group.rescored, nearest.threshold());
      if (end == group.rescored) break;
      WINNOW_TRY(RescoreTo(end, scope, group, nearest));
    }
  }
  return {};
}

// Their scores are distances already. All that are found are offered, so that ties break by key.
Result<void> ApproximateKnn::SearchFloats(const KnnScope& scope, const Effort& effort,
                                          const Group& group, NearestRows& nearest) {
  for (const std::uint32_t part : scope.order) {
    if (scope.parts[part].codebook() != group.codebook) continue;
    WINNOW_ASSIGN(const std::span<const ScoredNode> found,
                  search_.Run({scope, part, code_query_, effort, nearest.threshold(),
                               nearest.threshold(), ShareOf(scope, part)},
                              nearest));
    for (const ScoredNode scored : found) {
      if (scored.score() > nearest.threshold()) break;
      WINNOW_TRY(nearest.OfferNode(scope, part, scored.node(), scored.score()));
    }
  }
  return {};
}

Result<void> ApproximateKnn::FindCandidates(const KnnScope& scope, const Effort& effort,
                                            Group& group, NearestRows& nearest) {
  std::vector<Candidate>& candidates = group.candidates;
  for (const std::uint32_t part : scope.order) {
    if (scope.parts[part].codebook() != group.codebook) continue;
    const auto score_at = [&](std::size_t rank) {
      return candidates.size() < rank
                 ? std::numeric_limits<float>::infinity()
                 : candidates[rank - 1].estimate - code_query_.EstimatedDistance(0);
    };
    WINNOW_ASSIGN(const std::span<const ScoredNode> found,
                  search_.Run({scope, part, code_query_, effort, score_at(effort.k()),
                               score_at(effort.candidates()), ShareOf(scope, part)},
                              nearest));
    const auto before = static_cast<std::ptrdiff_t>(candidates.size());
    for (const ScoredNode scored : found.first(std::min(effort.candidates(), found.size()))) {
      candidates.push_back({part, scored.node(), code_query_.EstimatedDistance(scored.score()), 0});
    }
    if (before == 0) continue;
    std::inplace_merge(
        candidates.begin(), candidates.begin() + before, candidates.end(),
        [](const Candidate& a, const Candidate& b) { return a.estimate < b.estimate; });
    candidates.resize(std::min(candidates.size(), effort.candidates()));
  }
  return {};
}

Result<void> ApproximateKnn::RescoreTo(std::size_t end, const KnnScope& scope, Group& group,
                                       NearestRows& nearest) {
  const std::span fresh = std::span(group.candidates).first(end).subspan(group.rescored);
  group.rescored = end;
  // A second batch seldom goes further than the first did.
  const std::span rest = std::span(group.candidates).subspan(end);
  return rescorer_.Rescore(scope, fresh, nearest, rest.first(std::min(rest.size(), fresh.size())));
}

}  // namespace winnow
