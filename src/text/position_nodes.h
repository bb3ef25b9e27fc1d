#pragma once

#include <cstdint>
#include <span>

#include "text/match_context.h"
#include "text/match_node.h"

namespace winnow {

struct PhraseWord {
  const Postings* postings;
  std::uint32_t offset;  // From the first word.
};

// The rows that have the words, of which there are several, at those offsets. It scores by how
// often they do. Its cost is raised by `extra_cost`.
MatchTree MatchPhrase(std::span<const PhraseWord> words, const TermScorer& scorer,
                      RowLengths lengths, std::uint64_t extra_cost, TextLedger& ledger);

// Those of `candidates`, with their scores, where the part of the kPlaced holds.
MatchTree MatchPlaces(const PlanNode& placed, MatchTree candidates, MatchContext& context);

}  // namespace winnow
