// Expressions of the engine that call this door's code. The scope owns what they point at.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "expr/functions.h"
#include "sql/postgres/run/execution.h"
#include "sql/postgres/types/datum.h"

namespace winnow::pg::run {

// A row's value from its arguments. Each thread that evaluates the call has a copy.
using RowFunction = std::function<Result<Value>(std::span<const Datum>)>;

// A strict one is not called for a row with a NULL argument.
Expression CallForRows(Scope& scope, Type result, std::vector<Expression> arguments, bool is_strict,
                       RowFunction function);

// For a kCall.
RowFunction RoutineFunction(const Execution& execution, const Term& call);
// For a kAny or a kAll. It is not strict.
RowFunction QuantifiedFunction(const Execution& execution, const Term& term);

// `body`, in which input i is argument i.
Expression CallBody(Scope& scope, Expression body, std::vector<Expression> arguments);
// It fails for any row that reaches it.
Expression CallFailure(Scope& scope, Type type, Error error);
// A string that the engine orders and compares as SQL does `value`.
Expression CallOrderKey(Scope& scope, Expression value, SqlType type);
// `form` is kIsNull, kCase or kCoalesce.
Expression CallForm(Function::Form form, Type type, std::vector<Expression> arguments);

}  // namespace winnow::pg::run
