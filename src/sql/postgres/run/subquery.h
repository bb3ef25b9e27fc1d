// The values of terms of the kinds kScalar, kExists and kArrayOf. Each runs its query to the end
// within one call, and stops only for the statement's StopSignal.
#pragma once

#include <memory>
#include <vector>

#include "sql/postgres/run/calls.h"

namespace winnow::pg::run {

// Of one that reads no outer slot. The execution remembers it.
Result<Value> RunSubqueryOnce(const std::shared_ptr<Execution>& execution, const Term& term);
// Its arguments are the values of the slots `outer`.
RowFunction SubqueryFunction(std::shared_ptr<Execution> execution, const Term& term,
                             std::vector<Slot> outer);

}  // namespace winnow::pg::run
