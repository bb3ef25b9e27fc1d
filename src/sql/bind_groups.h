// What a grouped query needs beyond binding each of its expressions.
#pragma once

#include "sql/binder.h"

namespace winnow::sql {

bool SameExpression(const Expression& a, const Expression& b);

// `node` is where `value` was written.
Result<GroupKey> AsGroupKey(const Binder& binder, const Node& node, Expression value);

// Has the outputs, the order and HAVING take from a group what they would from one of its rows,
// where that is a key. Returns whether they still need a row.
bool UseGroupKeys(Query& query);

}  // namespace winnow::sql
