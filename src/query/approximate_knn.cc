#include "query/approximate_knn.h"

#include <algorithm>
#include <array>

namespace winnow {
namespace {

// A walk spends about this many times as long on a unit of its beam as a scan does on a node.
constexpr std::size_t kScannedNodesPerBeamUnit = 24;

// Fewer rescored candidates than this say too little about the error of estimates.
constexpr std::size_t kErrorSampleMin = 8;

bool IsWorthWalking(const Segment& segment, std::size_t width) {
  return segment.graph && width * kScannedNodesPerBeamUnit < segment.codes.nodes();
}

void OfferAll(const Segment& segment, const RecordScorer& floats, NearestRows& nearest) {
  std::array<float, 256> distances;  // Filled before it is read.
  const std::size_t nodes = segment.codes.nodes();
  for (std::uint32_t first = 0; first < nodes; first += distances.size()) {
    const std::size_t run = std::min(distances.size(), nodes - first);
    floats.ScoreRun(segment.codes.Record(first), run, distances.data());
    for (std::uint32_t i = 0; i < run; ++i) {
      if (distances[i] <= nearest.threshold()) nearest.OfferNode(segment, first + i, distances[i]);
    }
  }
}

}  // namespace

ApproximateKnn::ApproximateKnn(const Snapshot& table) : table_(table) {
  for (std::uint32_t segment = 0; segment < table.segments.size(); ++segment) {
    const Codebook* codebook = table.segments[segment]->codes.codebook.get();
    auto group = std::find_if(groups_.begin(), groups_.end(),
                              [&](const Group& other) { return other.codebook == codebook; });
    if (group == groups_.end()) group = groups_.insert(group, {codebook, {}, {}, 0});
    group->segments.push_back(segment);
  }
}

Result<void> ApproximateKnn::Run(std::span<const float> query, const SearchOptions& options,
                                 NearestRows& nearest, SearchWork& work) {
  for (Effort effort(options);; nearest.Reset(options.k)) {
    WINNOW_TRY(Attempt(query, options, effort, nearest, work));
    const auto cut_short = [&](const Group& group) {
      return effort.RaiseIfCutShort(std::span(group.candidates).first(group.rescored),
                                    nearest.threshold());
    };
    if (std::none_of(groups_.begin(), groups_.end(), cut_short)) return {};
  }
}

Result<void> ApproximateKnn::Attempt(std::span<const float> query, const SearchOptions& options,
                                     const Effort& effort, NearestRows& nearest, SearchWork& work) {
  const DistanceFrom exact(table_.schema.metric, query);
  for (Group& group : groups_) {
    code_query_.PrepareEstimates(*group.codebook, query);
    if (group.codebook->holds_floats()) {
      SearchFloats(options.k, effort, group, nearest, work);
      continue;
    }
    FindCandidates(options.k, effort.ForStrangeness(code_query_.strangeness()), group, work);
    if (!options.rescore) {
      OfferEstimates(group, nearest);
      group.rescored = group.candidates.size();
    } else {
      const std::size_t first = std::max<std::size_t>(options.k, kErrorSampleMin);
      WINNOW_TRY(RescoreTo(std::min(first, group.candidates.size()), exact, group, nearest, work));
    }
  }
  for (Group& group : groups_) {
    // Each batch sharpens the threshold and the measure of error, so the doubt is judged again.
    for (;;) {
      const std::size_t end =
          effort.CountInDoubt(group.candidates, group.rescored, nearest.threshold());
      if (end == group.rescored) break;
      WINNOW_TRY(RescoreTo(end, exact, group, nearest, work));
    }
  }
  return {};
}

std::span<const ScoredNode> ApproximateKnn::Walk(const Segment& segment, std::size_t k,
                                                 const Effort& effort, std::size_t count,
                                                 SearchWork& work) {
  const auto walk = [&](std::size_t width) -> std::span<const ScoredNode> {
    if (!IsWorthWalking(segment, std::max(width, count))) return {};
    return finder_.Walk(segment.codes, *segment.graph, code_query_.scorer(), width, count, work);
  };
  const std::span<const ScoredNode> found = walk(effort.width());
  // Inner products have no zero by which to judge how near two of them are.
  if (found.empty() || table_.schema.metric == Metric::kInnerProduct) return found;
  const std::size_t second =
      effort.SecondWidth(code_query_.EstimatedDistance(found[k - 1].score()),
                         code_query_.EstimatedDistance(found[effort.width() - 1].score()));
  return second == 0 ? found : walk(second);
}

// Their scores are distances already. All that are found are offered, so that ties break by id.
void ApproximateKnn::SearchFloats(std::size_t k, const Effort& effort, const Group& group,
                                  NearestRows& nearest, SearchWork& work) {
  for (const std::uint32_t number : group.segments) {
    const Segment& segment = *table_.segments[number];
    const std::span<const ScoredNode> found = Walk(segment, k, effort, k, work);
    if (found.empty()) {
      OfferAll(segment, code_query_.scorer(), nearest);
      work.codes_scored += segment.codes.nodes();
    }
    for (const ScoredNode scored : found) {
      if (scored.score() > nearest.threshold()) break;
      nearest.OfferNode(segment, scored.node(), scored.score());
    }
  }
}

void ApproximateKnn::FindCandidates(std::size_t k, const Effort& effort, Group& group,
                                    SearchWork& work) {
  const std::size_t wanted = effort.candidates();
  group.candidates.clear();
  group.rescored = 0;
  for (const std::uint32_t number : group.segments) {
    const Segment& segment = *table_.segments[number];
    const std::size_t count = std::min(wanted, segment.codes.nodes());
    std::span<const ScoredNode> found = Walk(segment, k, effort, count, work);
    if (found.empty()) found = finder_.Scan(segment.codes, code_query_.scorer(), count, work);
    found = found.first(std::min(count, found.size()));
    for (const ScoredNode scored : found) {
      group.candidates.push_back(
          {number, scored.node(), code_query_.EstimatedDistance(scored.score()), 0});
    }
  }
  if (group.segments.size() > 1) {
    std::sort(group.candidates.begin(), group.candidates.end(),
              [](const Candidate& a, const Candidate& b) {
                return std::tie(a.estimate, a.segment, a.node) <
                       std::tie(b.estimate, b.segment, b.node);
              });
    group.candidates.resize(std::min(group.candidates.size(), wanted));
  }
}

void ApproximateKnn::OfferEstimates(const Group& group, NearestRows& nearest) const {
  const bool is_signed = table_.schema.metric == Metric::kInnerProduct;
  for (const Candidate& candidate : group.candidates) {
    nearest.OfferNode(*table_.segments[candidate.segment], candidate.node,
                      is_signed ? candidate.estimate : std::max(candidate.estimate, 0.0F));
  }
}

Result<void> ApproximateKnn::RescoreTo(std::size_t end, const DistanceFrom& query, Group& group,
                                       NearestRows& nearest, SearchWork& work) {
  const std::span fresh = std::span(group.candidates).first(end).subspan(group.rescored);
  group.rescored = end;
  return rescorer_.Rescore(table_, query, fresh, nearest, work);
}

}  // namespace winnow
