#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "text/match_context.h"
#include "text/span_matcher.h"

namespace winnow {

// Scores rows as Manticore's proximity_bm25 and bm25 do:
//
//   1000 * sum over fields(lcs * weight) + int(1000 * (0.5 + sum over words(idf * tf / (tf
//   + 1.2))))
//
// A word counts if it takes part in the match, and its tf is then over all fields. lcs is the most
// such words of a field that are as far apart as in the query; for bm25 it is at most 1.
class RowRanker {
 public:
  // `context` must outlive it, and hears of any failure.
  explicit RowRanker(MatchContext& context);

  // Of ascending rows. One that does not match scores 0.
  void Rank(std::span<const std::uint32_t> rows, double* scores);

 private:
  enum class Want : std::uint8_t { kCounts, kPositions };
  struct Clause {
    const PlanNode* node;
    std::vector<Clause> parts;
    std::optional<SpanMatcher> spans;
    RowLengths lengths;
  };

  Clause Prepare(const PlanNode& node);
  // Whether it holds in the current row. If so, it appends to matched_.
  bool Match(Clause& clause);
  bool MatchPlaced(Clause& clause);
  double ScoreMatched();

  MatchContext& context_;
  const TextPlan& plan_;
  bool uses_lcs_;
  std::vector<Want> wants_;  // By term.
  Clause root_;

  std::uint32_t row_ = 0;
  std::size_t index_ = 0;  // Of that row in its batch.
  std::vector<MatchedWord> matched_;
  std::vector<std::uint64_t> alignments_;
  std::vector<std::uint64_t> counted_in_;  // By word: the value of scored_ when it last counted.
  std::uint64_t scored_ = 0;
};

}  // namespace winnow
