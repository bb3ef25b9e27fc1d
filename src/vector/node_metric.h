#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vector/code_query.h"
#include "vector/code_set.h"

namespace winnow {

// Squared distances between the nodes of a code set, from their records alone: what trees and
// graphs are built on. They are never negative, and are 0 between equal records.
//
// The distance between two codes is too long by both of their errors, which are taken off. But rows
// that are closer than a step of the codes, such as frames of a video, share most of their error,
// and would all tie at 0. So a share of the codes' own distance always remains.
//
// Inner product is no metric, and a graph built on it leaves most short vectors unreachable. So
// there, with x and y measured from the data's centre, distances are taken between the inversions
// x / |x|^2, and are |x - y|^2 / (|x|^2 |y|^2). The outermost rows, which win the searches, then
// lie close together and link to each other. Lifting rows onto a sphere by one more coordinate does
// the opposite: with skewed norms, each long vector links only to short ones.
class NodeMetric {
 public:
  // Needs only the codebook, records and bounds of `codes`, which must outlive it.
  explicit NodeMetric(const CodeSet& codes);

  [[nodiscard]] const CodeSet& codes() const { return codes_; }
  // Up to `limit` nodes that are so much longer than most, under inner product, that they win
  // searches in any direction, and so are near to nothing. The longest come first.
  [[nodiscard]] std::vector<std::uint32_t> ListGiants(std::size_t limit) const;

 private:
  friend class GroupScorer;
  friend class NodeScorer;

  static constexpr float kCodedShareMin = 0.125F;

  // Squared, in the kept axes.
  struct Lengths {
    float vector = 0;
    float error = 0;
  };

  const CodeSet& codes_;
  std::vector<Lengths> lengths_;  // Empty for floats.
  std::vector<float> stretches_;  // Empty unless the metric is inner product.
};

// Distances from one node to others. One for each thread.
class NodeScorer {
 public:
  explicit NodeScorer(const NodeMetric& metric) : metric_(&metric) {}

  void From(std::uint32_t node);
  // `distances` needs room as kScoreGroup describes.
  void To(RecordList list, float* distances) const;
  void To(std::span<const std::uint32_t> nodes, float* distances) const {
    To({nodes.data(), nodes.size(), nodes.size()}, distances);
  }
  [[nodiscard]] float To(std::uint32_t node) const;

 private:
  friend class GroupScorer;

  const NodeMetric* metric_;
  RecordScorer scorer_;
  std::uint32_t node_ = 0;
};

}  // namespace winnow
