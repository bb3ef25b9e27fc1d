// Each of these takes null trees too, and may give one. A row scores the sum of the parts that
// match.
#pragma once

#include <cstddef>
#include <vector>

#include "text/match_node.h"

namespace winnow {

MatchTree MatchEveryRow(std::uint32_t rows);

// The rows that match all of `needed`, of which there are some, but not `excluded`. `optional` only
// adds to their scores.
MatchTree MatchAllOf(std::vector<MatchTree> needed, MatchTree excluded = {},
                     MatchTree optional = {});

MatchTree MatchSomeOf(std::vector<MatchTree> parts, std::size_t least = 1);

}  // namespace winnow
