#include "query/exact_knn.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace winnow {
namespace {

Result<void> ScanSegment(const Segment& segment, const DistanceFrom& query, NearestRows& nearest,
                         SearchWork& work) {
  // Four streams, a quarter of the column apart: each is then one long run for the prefetcher.
  constexpr std::size_t kBatchRows = Rescorer::kBatchRows;
  std::array<std::uint32_t, kBatchRows> rows{};
  std::array<const float*, kBatchRows> vectors{};
  std::array<float, kBatchRows> distances{};
  const std::size_t total = segment.vectors.rows();
  const std::size_t stride = total / kScoreGroup;
  for (std::size_t first = 0; first < total; first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, total - first);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t at = first + i;
      rows[i] = static_cast<std::uint32_t>(
          at < stride * kScoreGroup ? at % kScoreGroup * stride + at / kScoreGroup : at);
    }
    WINNOW_TRY(segment.vectors.Gather({rows.data(), count}, vectors.data()));
    query.To({vectors.data(), count}, distances.data());
    for (std::size_t i = 0; i < count; ++i)
      nearest.Offer({segment.first_id + rows[i], distances[i]});
  }
  work.vectors_read += total;
  return {};
}

}  // namespace

Result<void> ScanVectors(const Snapshot& table, std::span<const float> query, NearestRows& nearest,
                         SearchWork& work) {
  const DistanceFrom exact(table.schema.metric, query);
  for (const std::shared_ptr<const Segment>& segment : table.segments) {
    WINNOW_TRY(ScanSegment(*segment, exact, nearest, work));
  }
  return {};
}

Result<void> ExactKnn::Run(std::span<const float> query, std::size_t k, NearestRows& nearest,
                           SearchWork& work) {
  const DistanceFrom exact(table_.schema.metric, query);
  const Codebook* prepared = nullptr;
  for (std::uint32_t number = 0; number < table_.segments.size(); ++number) {
    const Segment& segment = *table_.segments[number];
    const Codebook* codebook = segment.codes.codebook.get();
    if (codebook->holds_floats()) {
      WINNOW_TRY(ScanSegment(segment, exact, nearest, work));
      continue;
    }
    if (codebook != prepared) code_query_.PrepareBounds(*codebook, query);
    prepared = codebook;
    WINNOW_TRY(SearchSegment(number, exact, k, nearest, work));
  }
  return {};
}

void ExactKnn::ComputeBounds(const CodeSet& codes, std::size_t seeds) {
  constexpr std::size_t kRunNodes = 1024;
  const std::size_t nodes = codes.nodes();
  bounds_.Reserve(RoundUp(nodes, kScoreGroup));
  lowest_.Reset(seeds);
  float threshold = std::numeric_limits<float>::infinity();
  for (std::uint32_t first = 0; first < nodes; first += kRunNodes) {
    const std::size_t run = std::min(kRunNodes, nodes - first);
    float* bounds = &bounds_[first];
    code_query_.scorer().ScoreRun(codes.Record(first), run, bounds);
    code_query_.ToLowerBounds({&codes.bounds[first], run}, bounds);
    for (std::uint32_t i = 0; i < run; ++i) {
      if (bounds[i] > threshold) continue;
      lowest_.Offer({bounds[i], first + i});
      if (lowest_.full()) threshold = lowest_.worst().score();
    }
  }
}

// The lowest bounds go first, and nearly always hold the answer. Their k-th distance then rules out
// most of the rest, and each batch of those that remain may rule out more.
Result<void> ExactKnn::SearchSegment(std::uint32_t segment, const DistanceFrom& query,
                                     std::size_t k, NearestRows& nearest, SearchWork& work) {
  const CodeSet& codes = table_.segments[segment]->codes;
  const std::size_t nodes = codes.nodes();
  ComputeBounds(codes, 2 * k + 8);
  work.codes_scored += nodes;
  const std::span<const ScoredNode> seeds = lowest_.Sort();
  WINNOW_TRY(Rescore(segment, seeds, query, nearest, work));

  survivors_.clear();
  const float threshold = nearest.threshold();
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (bounds_[node] > threshold) continue;
    const ScoredNode survivor(bounds_[node], node);
    if (seeds.back() < survivor) survivors_.push_back(survivor);
  }
  // When the bounds rule out little, the order of the file is worth more than theirs.
  if (survivors_.size() > nodes / 4) return Rescore(segment, survivors_, query, nearest, work);

  std::sort(survivors_.begin(), survivors_.end());
  for (std::span<const ScoredNode> left = survivors_;
       !left.empty() && left.front().score() <= nearest.threshold();) {
    const std::size_t count = std::min(left.size(), Rescorer::kBatchRows);
    WINNOW_TRY(Rescore(segment, left.first(count), query, nearest, work));
    left = left.subspan(count);
  }
  return {};
}

Result<void> ExactKnn::Rescore(std::uint32_t segment, std::span<const ScoredNode> nodes,
                               const DistanceFrom& query, NearestRows& nearest, SearchWork& work) {
  batch_.clear();
  for (const ScoredNode bound : nodes) {
    if (bound.score() <= nearest.threshold()) batch_.push_back({segment, bound.node(), 0, 0});
  }
  return rescorer_.Rescore(table_, query, batch_, nearest, work);
}

}  // namespace winnow
