// Queries within expressions.
#pragma once

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

// Of kScalarQuery, kExists or kArrayQuery.
Result<Term> BindSubquery(Scope& scope, const Node& node);
// Of kAnyQuery or kAllQuery.
Result<Term> BindQuantifiedQuery(Scope& scope, const Node& node);

}  // namespace winnow::pg::binding
