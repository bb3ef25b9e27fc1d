// The tree that matches a query in one part. Its nodes work on a window of rows, or a list of them,
// at a time, so there is no virtual call for each posting.
//
// Each call says what score is needed. A node passes on to a part that need less what its other
// parts can add there, and a term skips the blocks that cannot give it. That is block-max MaxScore,
// for any shape of query. Scores are on a ScoreGrid and never negative, so a need of 0 asks for
// all.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/bitset.h"
#include "text/postings.h"

namespace winnow {

struct TextHit {
  double score;
  std::uint32_t row;
  std::uint32_t tag;
};
using TextHits = std::vector<TextHit>;

// Some rows, and never none.
struct RowWindow {
  std::uint32_t begin;
  std::uint32_t end;
};
inline constexpr RowWindow kNoWindow{kNoTextRow, kNoTextRow};

inline RowWindow WindowOf(std::span<const TextHit> hits) {
  return {hits.front().row, hits.back().row + 1};
}

class MatchNode {
 public:
  virtual ~MatchNode() = default;

  // About how many rows it matches.
  [[nodiscard]] std::uint64_t cost() const { return cost_; }
  // No row scores more.
  [[nodiscard]] double bound() const { return bound_; }
  virtual double BoundIn(RowWindow window) = 0;

  // A good window to collect next. No row from `begin` up to it scores what is needed.
  virtual RowWindow NextWindow(std::uint32_t begin, double need) = 0;
  // Appends, in order, just those matching rows that score what is needed.
  virtual void Collect(RowWindow window, double need, TextHits& out) = 0;
  // Appends, in order, those of `in` that match, with its own score and their index as the tag. It
  // may leave out any whose two scores add up to less than is needed. `in` ascends and has rows.
  virtual void Probe(std::span<const TextHit> in, double need, TextHits& out) = 0;
  // Sets the bits of the matching rows, from that of window.begin. `scratch` is for its use.
  virtual void Mark(RowWindow window, Words bits, TextHits& scratch) {
    scratch.clear();
    Collect(window, 0, scratch);
    for (const TextHit& hit : scratch) SetBit(bits, hit.row - window.begin);
  }

 protected:
  std::uint64_t cost_ = 0;
  double bound_ = 0;
};

// Null matches no row.
using MatchTree = std::unique_ptr<MatchNode>;

}  // namespace winnow
