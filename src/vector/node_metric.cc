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
    const float error = bounds.error * bounds.error;
    lengths_.push_back({bounds.decoded_squared_norm - error, error});
  }
  if (codebook.metric() != Metric::kInnerProduct) return;

  if (codebook.holds_floats()) stretches_ = SquaredDistancesFromMean(codes);
  for (const Lengths lengths : lengths_) stretches_.push_back(lengths.vector);
  // The floor keeps the centre itself at a finite place, and the root keeps distances within range.
  constexpr float kShareMin = 1e-7F;
  const float largest = std::max(*std::max_element(stretches_.begin(), stretches_.end()), 1e-24F);
  for (float& value : stretches_) value = std::sqrt(largest) / std::max(value, kShareMin * largest);
}

std::vector<std::uint32_t> NodeMetric::ListGiants(std::size_t limit) const {
  constexpr float kGiantRatio = 1000;  // To the median's squared length.
  std::vector<std::uint32_t> giants;
  if (stretches_.empty()) return giants;
  std::vector<float> ranked = stretches_;
  const auto median = ranked.begin() + std::ssize(ranked) / 2;
  std::ranges::nth_element(ranked, median);
  for (std::uint32_t node = 0; node < stretches_.size(); ++node) {
    if (kGiantRatio * stretches_[node] < *median) giants.push_back(node);
  }
  std::ranges::stable_sort(giants, {}, [&](std::uint32_t node) { return stretches_[node]; });
  giants.resize(std::min(giants.size(), limit));
  return giants;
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
  if (const std::vector<NodeMetric::Lengths>& lengths = metric_->lengths_; !lengths.empty()) {
    const NodeMetric::Lengths own = lengths[node_];
    for (std::size_t first = 0; first < nodes.size(); first += kScoreGroup) {
      std::array<float, kScoreGroup> vectors{};
      std::array<float, kScoreGroup> errors{};
      for (std::size_t i = 0; i < kScoreGroup; ++i) {
        const NodeMetric::Lengths other = lengths[nodes[std::min(first + i, nodes.size() - 1)]];
        vectors[i] = own.vector + other.vector;
        errors[i] = own.error + other.error;
      }
      for (std::size_t i = 0; i < kScoreGroup; ++i) {
        const float estimate = distances[first + i] + vectors[i];
        const float least = NodeMetric::kCodedShareMin * (estimate + errors[i]);
        distances[first + i] = std::max(std::max(estimate, least), 0.0F);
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
