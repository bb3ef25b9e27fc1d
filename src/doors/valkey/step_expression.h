// The expressions of FT.AGGREGATE's steps. A value is a double, a string or a bool, and one is made
// another as it is needed.
#pragma once

#include <functional>

#include "doors/valkey/query_syntax.h"

namespace winnow::valkey {

// With those of the properties that it uses.
inline constexpr std::size_t kStepExpressionNodesMax = 4096;

// By its name, without the @.
using FindProperty = std::function<Result<Expression>(std::string_view name)>;

Result<Expression> ParseStepExpression(std::string_view text, const FindProperty& find,
                                       const QueryParameters& parameters);

// Text that is no number is NULL as one.
Result<Expression> AsNumber(Expression value);
Result<Expression> AsString(Expression value);
// NULL, 0 and the empty string are false.
Result<Expression> AsTruth(Expression value);

}  // namespace winnow::valkey
