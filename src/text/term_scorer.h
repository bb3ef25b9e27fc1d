#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "text/impacts.h"

namespace winnow {

// Every term's score is rounded to a multiple of one step, which is so small that only the last few
// bits change. Sums and differences of scores are then exact. So a row scores the same in whatever
// order its terms are read, and a bound needs no margin, even to break a tie.
struct ScoreGrid {
  // For scores whose sum is at most `total`.
  static ScoreGrid Above(double total) {
    return {std::ldexp(4.0, std::ilogb(std::max(total, 1e-100)))};
  }

  [[nodiscard]] double step() const { return top * 0x1p-52; }
  [[nodiscard]] double Round(double score) const { return (score + top) - top; }
  // The least score of the grid that is no lower. It is 0 for all below, and `top` for all above.
  [[nodiscard]] double RoundUp(double score) const {
    return std::ceil(std::clamp(score, 0.0, top) / step()) * step();
  }

  double top = 1;  // A power of two.
};

// A score that rises with a term's count in a row, and falls with the row's length.
struct TermScorer {
  [[nodiscard]] double Score(double count, double length) const {
    return grid.Round(base + weight * (count / (count + (damping + length_damping * length))));
  }
  [[nodiscard]] double Bound(const Impacts& impacts) const {
    double bound = 0;
    for (const Impact impact : impacts) {
      bound = std::max(bound, Score(impact.count_max(), impact.length_min()));
    }
    return bound;
  }

  double base = 0;
  double weight = 0;
  double damping = 1;
  double length_damping = 0;
  ScoreGrid grid;
};

}  // namespace winnow
