#include "vector/node_metric.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace winnow {
namespace {

std::span<const float> FloatsOf(const CodeSet& codes, std::uint32_t node) {
  return {reinterpret_cast<const float*>(codes.Record(node)), codes.codebook->dimension()};
}

std::vector<float> SquaredDistancesFromMean(const CodeSet& codes) {
  const std::size_t nodes = codes.nodes();
  std::vector<double> sum(codes.codebook->dimension());
  for (std::uint32_t node = 0; node < nodes; ++node) {
    const std::span<const float> vector = FloatsOf(codes, node);
    for (std::size_t d = 0; d < sum.size(); ++d) sum[d] += vector[d] / static_cast<double>(nodes);
  }
  const std::vector<float> mean(sum.begin(), sum.end());
  RecordScorer scorer;
  scorer.UseFloats(Metric::kL2, mean);
  std::vector<float> distances(nodes);
  scorer.ScoreRun(codes.records.data(), nodes, distances.data());
  return distances;
}

}  // namespace

NodeMetric::NodeMetric(const CodeSet& codes) : codes_(codes) {
  const Codebook& codebook = *codes.codebook;
  // A code's error is perpendicular to its vector.
  for (const CodeBounds& bounds : codes.bounds) {
    squared_norms_.push_back(bounds.decoded_squared_norm - bounds.error * bounds.error);
  }
  if (codebook.metric() != Metric::kInnerProduct) return;

  stretches_ = codebook.holds_floats() ? SquaredDistancesFromMean(codes) : squared_norms_;
  // The floor keeps the centre itself at a finite place, and the root keeps distances within range.
  constexpr float kShareMin = 1e-7F;
  const float largest = std::max(*std::max_element(stretches_.begin(), stretches_.end()), 1e-24F);
  for (float& value : stretches_) value = std::sqrt(largest) / std::max(value, kShareMin * largest);
}

void NodeScorer::From(std::uint32_t node) {
  node_ = node;
  const CodeSet& codes = metric_->codes_;
  const Codebook& codebook = *codes.codebook;
  if (codebook.holds_floats()) {
    const bool cosine = codebook.metric() == Metric::kCosine;
    scorer_.UseFloats(cosine ? Metric::kCosine : Metric::kL2, FloatsOf(codes, node));
  } else {
    scorer_.UseCodes(codebook.layout()).SetDecoded(codebook.layout(), codes.Record(node), -2, 0);
  }
}

float NodeScorer::To(std::uint32_t node) const {
  std::array<float, kScoreGroup> distances{};
  To(RecordList{&node, 1, 1}, distances.data());
  return distances[0];
}

void NodeScorer::To(RecordList list, float* distances) const {
  scorer_.ScoreListed(metric_->codes_.records.data(), list, distances);
  const std::span nodes(list.numbers, list.count);
  if (const std::vector<float>& norms = metric_->squared_norms_; !norms.empty()) {
    const float own = norms[node_];
    for (std::size_t first = 0; first < nodes.size(); first += kScoreGroup) {
      std::array<float, kScoreGroup> sums{};
      for (std::size_t i = 0; i < kScoreGroup; ++i) {
        sums[i] = own + norms[nodes[std::min(first + i, nodes.size() - 1)]];
      }
      for (std::size_t i = 0; i < kScoreGroup; ++i) {
        distances[first + i] = std::max(distances[first + i] + sums[i], 0.0F);
      }
    }
  }
  if (const std::vector<float>& stretches = metric_->stretches_; !stretches.empty()) {
    const float own = stretches[node_];
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      distances[i] = distances[i] * own * stretches[nodes[i]];
    }
  }
}

}  // namespace winnow
