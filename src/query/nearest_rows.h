#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "base/top_k.h"
#include "table/segment.h"
#include "winnow/answers.h"

namespace winnow {

// The k nearest rows so far. Ties break by id, so the order of offers does not matter.
class NearestRows {
 public:
  void Reset(std::size_t k) { best_.Reset(k); }

  bool Offer(Neighbor row) { return best_.Offer(row); }

  // Every row that shares the node's vector.
  void OfferNode(const Segment& segment, std::uint32_t node, float distance) {
    for (const std::uint32_t row : segment.codes.RowsOf(node)) {
      if (!Offer({segment.first_id + row, distance})) break;
    }
  }

  // No row that is farther than this can get in.
  [[nodiscard]] float threshold() const {
    return best_.full() ? best_.worst().distance : std::numeric_limits<float>::infinity();
  }

  // Nearest first. Nothing more may be offered until Reset().
  std::span<const Neighbor> Sort() { return best_.Sort(); }

 private:
  struct Nearer {
    bool operator()(const Neighbor& a, const Neighbor& b) const {
      return a.distance < b.distance || (a.distance == b.distance && a.id < b.id);
    }
  };

  TopK<Neighbor, Nearer> best_;
};

}  // namespace winnow
