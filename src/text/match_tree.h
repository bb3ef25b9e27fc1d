#pragma once

#include "text/match_context.h"
#include "text/match_node.h"

namespace winnow {

// The tree of the context's plan, which must outlive it. Unless `is_scored`, every row scores 0.
MatchTree BuildMatchTree(MatchContext& context, bool is_scored);

}  // namespace winnow
