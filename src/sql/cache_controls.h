// SELECT uncache('t') and SELECT prewarm('t'). They act rather than compute, so each must be a
// whole item of a SELECT with no FROM.
#pragma once

#include "sql/context.h"

namespace winnow::sql {

bool IsCacheControl(const Node& node);
bool CallsCacheControl(const Select& select);
// Gives `select` with their results in their places.
Result<Select> RunCacheControls(const Context& context, Select select, bool only_describing);

}  // namespace winnow::sql
