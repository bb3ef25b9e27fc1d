#include "query/approximate_knn.h"

#include <algorithm>
#include <cmath>

#include "query/exact_knn.h"

namespace winnow {
namespace {

// A walk spends about this many times as long on a unit of its beam as a scan does on a node.
constexpr std::size_t kScannedNodesPerBeamUnit = 24;

// Fewer rescored candidates than this say too little about the error of estimates.
constexpr std::size_t kErrorSampleMin = 8;

// Where the projection drops far more of a query than of a row, estimates miss what matters to it,
// and the search looks further in proportion.
double Widening(float strangeness) {
  constexpr double kStrangenessUsual = 4;
  constexpr double kWideningMax = 8;
  return std::clamp(strangeness / kStrangenessUsual, 1.0, kWideningMax);
}

// How many deviations of the error a candidate may trail by and still be rescored. It grows with
// the beam, so that one setting buys recall from the walk and from rescoring together.
double Deviations(std::size_t width, std::size_t k) {
  return 1.5 + 0.5 * std::log(static_cast<double>(width) / static_cast<double>(k));
}

// The candidates, from the front, that could yet be within `threshold`, judging by how far the
// estimates of the first `rescored` were from their distances.
std::size_t CountInDoubt(std::span<const Candidate> candidates, std::size_t rescored,
                         float threshold, double deviations) {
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
  const double limit = threshold - sum / count + deviations * deviation;
  std::size_t end = rescored;
  while (end < candidates.size() && candidates[end].estimate <= limit) ++end;
  return end;
}

// Null if a scan would be faster.
const Graph* GraphWorthWalking(const Segment& segment, std::size_t width) {
  if (!segment.graph || width * kScannedNodesPerBeamUnit >= segment.codes.nodes()) return nullptr;
  return &*segment.graph;
}

std::size_t BeamWidth(const SearchOptions& options) {
  return std::max<std::size_t>(options.ef.value_or(80 + 2 * options.k), options.k);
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
  const DistanceFrom exact(table_.schema.metric, query);
  for (Group& group : groups_) {
    if (group.codebook->holds_floats()) {
      WINNOW_TRY(SearchFloats(query, options, group, nearest, work));
      continue;
    }
    FindCandidates(query, options, group, work);
    if (!options.rescore) {
      OfferEstimates(group, nearest);
      group.rescored = group.candidates.size();
    } else {
      const std::size_t first = std::max<std::size_t>(options.k, kErrorSampleMin);
      WINNOW_TRY(RescoreTo(std::min(first, group.candidates.size()), exact, group, nearest, work));
    }
  }
  const double deviations = Deviations(BeamWidth(options), options.k);
  for (Group& group : groups_) {
    const std::size_t end =
        CountInDoubt(group.candidates, group.rescored, nearest.threshold(), deviations);
    WINNOW_TRY(RescoreTo(end, exact, group, nearest, work));
  }
  return {};
}

// Their scores are distances already. All that are found are offered, so that ties break by id.
Result<void> ApproximateKnn::SearchFloats(std::span<const float> query,
                                          const SearchOptions& options, const Group& group,
                                          NearestRows& nearest, SearchWork& work) {
  code_query_.PrepareEstimates(*group.codebook, query);
  const std::size_t width = BeamWidth(options);
  for (const std::uint32_t number : group.segments) {
    const Segment& segment = *table_.segments[number];
    const Graph* graph = GraphWorthWalking(segment, width);
    if (graph == nullptr) {
      WINNOW_TRY(ScanSegment(segment, DistanceFrom(table_.schema.metric, query), nearest, work));
      continue;
    }
    for (const ScoredNode found :
         finder_.Walk(segment.codes, *graph, code_query_.scorer(), width, width, work)) {
      if (found.score() > nearest.threshold()) break;
      nearest.OfferNode(segment, found.node(), found.score());
    }
  }
  return {};
}

void ApproximateKnn::FindCandidates(std::span<const float> query, const SearchOptions& options,
                                    Group& group, SearchWork& work) {
  code_query_.PrepareEstimates(*group.codebook, query);
  const double widening = options.rescore ? Widening(code_query_.strangeness()) : 1;
  const auto wanted = static_cast<std::size_t>(
      options.rescore ? std::ceil(options.oversampling * widening * options.k) : options.k);
  const auto width = static_cast<std::size_t>(widening * static_cast<double>(BeamWidth(options)));

  group.candidates.clear();
  group.rescored = 0;
  for (const std::uint32_t number : group.segments) {
    const Segment& segment = *table_.segments[number];
    const RecordScorer& scorer = code_query_.scorer();
    const std::size_t count = std::min(wanted, segment.codes.nodes());
    const Graph* graph = GraphWorthWalking(segment, std::max(width, count));
    const std::span<const ScoredNode> found =
        graph != nullptr ? finder_.Walk(segment.codes, *graph, scorer, width, count, work)
                         : finder_.Scan(segment.codes, scorer, count, work);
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
