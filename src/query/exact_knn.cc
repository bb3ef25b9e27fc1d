#include "query/exact_knn.h"

#include <algorithm>

#include "vector/metric_bounds.h"
#include "vector/record_runs.h"

namespace winnow {

Result<void> ScanVectors(const KnnScope& scope, NearestRows& nearest) {
  std::vector<std::uint32_t> rows;
  for (const std::uint32_t part : scope.order) {
    WINNOW_TRY(scope.ListMatches(part, rows));
    WINNOW_TRY(Rescorer::ScoreRows(scope, part, rows, nearest));
  }
  return {};
}

Result<void> ExactKnn::Run(const KnnScope& scope, std::size_t k, NearestRows& nearest) {
  const Codebook* prepared = nullptr;
  for (const std::uint32_t part : scope.order) {
    const StoredCodes* codes = scope.parts[part].codes;
    const bool coded = codes != nullptr && !codes->codebook()->holds_floats();
    const bool all = coded && scope.matcher->MatchesAll(part);
    if (!all) WINNOW_TRY(scope.ListMatches(part, rows_));
    Plan& plan = scope.matcher->profile(part).plan;
    if (!coded || (!all && rows_.size() * scope.query.size_bytes() <= codes->records().size())) {
      plan = Plan::kScanVectors;
      WINNOW_TRY(Rescorer::ScoreRows(scope, part, rows_, nearest));
      continue;
    }
    plan = Plan::kExact;
    matching_.reset();
    if (!all) {
      matching_.emplace();
      for (const std::uint32_t row : rows_) matching_->Add(scope.parts[part].map->node_of_row[row]);
    }
    if (codes->codebook().get() != prepared)
      code_query_.PrepareBounds(*codes->codebook(), scope.query);
    prepared = codes->codebook().get();
    WINNOW_TRY(SearchSegment(scope, part, k, nearest));
  }
  return {};
}

Result<void> ExactKnn::ComputeBounds(const KnnScope& scope, std::uint32_t part, std::size_t seeds) {
  constexpr std::size_t kRunNodes = 1024;
  const StoredCodes& codes = *scope.parts[part].codes;
  const std::size_t nodes = codes.nodes();
  const std::size_t record_bytes = codes.codebook()->record_bytes();
  Lease::WarmSome(codes.bounds(), scope.reads(part));
  RecordRuns records(codes.records(), record_bytes, kRunNodes, scope.reads(part));
  RecordRuns errors(codes.bounds(), sizeof(CodeBounds), kRunNodes, scope.reads(part));
  RecordRuns norms(codes.squared_norms(), sizeof(float), kRunNodes, scope.reads(part));
  std::optional<MetricBounds> restater;
  if (const Metric coded = codes.codebook()->metric(); coded != scope.metric) {
    Lease::WarmSome(codes.squared_norms(), scope.reads(part));
    restater.emplace(coded, scope.metric, scope.query);
  }
  bounds_.Reserve(nodes + kScoreGroup);
  lowest_.Reset(seeds);
  float threshold = std::numeric_limits<float>::infinity();
  for (std::uint32_t first = 0, run = 0; first < nodes; first += run) {
    WINNOW_TRY(scope.matcher->stop().Check());
    WINNOW_ASSIGN(const std::size_t scored, records.FetchFrom(first, nodes));
    WINNOW_ASSIGN(const std::size_t bounded, errors.FetchFrom(first, nodes));
    run = static_cast<std::uint32_t>(std::min(scored, bounded));
    float* bounds = &bounds_[first];
    code_query_.scorer().ScoreRun(records.start() + first * record_bytes, run, bounds);
    code_query_.ToLowerBounds({reinterpret_cast<const CodeBounds*>(errors.start()) + first, run},
                              bounds);
    if (restater) {
      WINNOW_ASSIGN(const std::size_t measured, norms.FetchFrom(first, nodes));
      run = std::min(run, static_cast<std::uint32_t>(measured));
      restater->Restate({reinterpret_cast<const float*>(norms.start()) + first, run}, bounds);
    }
    for (std::uint32_t i = 0; i < run; ++i) {
      if (bounds[i] > threshold || !Matches(first + i)) continue;
      lowest_.Offer({bounds[i], first + i});
      if (lowest_.full()) threshold = lowest_.worst().score();
    }
  }
  return {};
}

// The lowest bounds go first, and nearly always hold the answer. Their k-th distance then rules out
// most of the rest, and each batch of those that remain may rule out more.
Result<void> ExactKnn::SearchSegment(const KnnScope& scope, std::uint32_t part, std::size_t k,
                                     NearestRows& nearest) {
  const std::size_t nodes = scope.parts[part].codes->nodes();
  WINNOW_TRY(ComputeBounds(scope, part, 2 * k + 8));
  scope.work(part).codes_scored += nodes;
  const std::span<const ScoredNode> seeds = lowest_.Sort();
  WINNOW_TRY(Rescore(scope, part, seeds, nearest));

  survivors_.clear();
  const float threshold = nearest.threshold();
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (bounds_[node] > threshold || !Matches(node)) continue;
    const ScoredNode survivor(bounds_[node], node);
    if (seeds.back() < survivor) survivors_.push_back(survivor);
  }
  // When the bounds rule out little, the order of the file is worth more than theirs.
  if (survivors_.size() > nodes / 4) return Rescore(scope, part, survivors_, nearest);

  std::sort(survivors_.begin(), survivors_.end());
  for (std::span<const ScoredNode> left = survivors_;
       !left.empty() && left.front().score() <= nearest.threshold();) {
    const std::size_t count = std::min(left.size(), Rescorer::kBatchRows);
    WINNOW_TRY(Rescore(scope, part, left.first(count), nearest));
    left = left.subspan(count);
  }
  return {};
}

Result<void> ExactKnn::Rescore(const KnnScope& scope, std::uint32_t part,
                               std::span<const ScoredNode> nodes, NearestRows& nearest) {
  batch_.clear();
  for (const ScoredNode bound : nodes) {
    if (bound.score() <= nearest.threshold()) batch_.push_back({part, bound.node(), 0, 0});
  }
  return rescorer_.Rescore(scope, batch_, nearest);
}

}  // namespace winnow
