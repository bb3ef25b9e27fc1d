// From the nodes of an expression to a term. A quoted literal, a NULL and a parameter that has no
// type yet come back with type unknown, which whoever uses them must resolve.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

Result<Term> BindTerm(Scope& scope, const Node& node);
Result<std::vector<Term>> BindTerms(Scope& scope, std::span<const Node> nodes);
// As BindTerm() does, with `clause` as the scope's.
Result<Term> BindIn(Scope& scope, const Clause& clause, const Node& node);
// A boolean. `construct` is what the message calls its place, if not the clause's name.
Result<Term> BindCondition(Scope& scope, const Clause& clause, const Node& node,
                           std::string_view construct = {});

// What a column that is this bound expression is called.
std::string_view ColumnNameOf(const Binder& binder, const Node& node);

}  // namespace winnow::pg::binding
