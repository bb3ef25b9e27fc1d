#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "query/knn_scope.h"

namespace winnow {

struct NearRow {
  float distance;
  RowAddress address;

  friend bool operator<(const NearRow& a, const NearRow& b) {
    if (a.distance != b.distance) [[likely]]
      return a.distance < b.distance;
    return std::tie(a.address.part, a.address.row) < std::tie(b.address.part, b.address.row);
  }
};

// The k nearest rows so far. Ties break by key, so the order of offers does not matter; but keys
// are read only at the end, and only of rows that tie.
class NearestRows {
 public:
  void Reset(std::size_t k);

  // The row must match.
  void Offer(NearRow row) {
    if (row.distance <= threshold()) Keep(row);
  }
  // Every matching row that shares the node's vector, of which there must be one.
  Result<void> OfferNode(const KnnScope& scope, std::uint32_t part, std::uint32_t node,
                         float distance);

  // No row that is farther than this can get in.
  [[nodiscard]] float threshold() const { return threshold_; }

  // Nearest first. Nothing more may be offered until Reset().
  Result<std::span<const NearRow>> Finish(const Matcher& matcher);

 private:
  void Keep(NearRow row);
  void Sink(std::size_t place, NearRow row);
  static Result<void> SortByKey(const Matcher& matcher, std::span<NearRow> rows);

  std::size_t k_ = 1;
  float threshold_ = std::numeric_limits<float>::infinity();
  std::vector<NearRow> best_;  // A heap, once there are k.
  std::vector<NearRow> ties_;  // As near as the worst of best_, but not among them.
  std::vector<std::uint32_t> copies_;
};

}  // namespace winnow
