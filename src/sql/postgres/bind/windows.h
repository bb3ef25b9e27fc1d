#pragma once

#include <string_view>

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

// Of those that are not aggregates too, supported or not.
bool IsWindowFunctionName(std::string_view name);
Result<Term> BindWindowCall(Scope& scope, const Node& node);
// Binds the WINDOW clause for its errors, which it has even if nothing uses it.
Result<void> CheckNamedWindows(Scope& scope);
// Computes the scope's windows over `relation`.
void PlanWindows(Scope& scope, Relation& relation);

}  // namespace winnow::pg::binding
