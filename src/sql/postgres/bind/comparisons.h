// Operators, and the tests that are made of them. Rows are compared field by field.
#pragma once

#include <string_view>
#include <vector>

#include "sql/postgres/bind/scope.h"
#include "sql/postgres/functions/resolve.h"

namespace winnow::pg::binding {

Result<Term> BindOperator(Scope& scope, const Node& node);
Result<Term> BindNullTest(Scope& scope, const Node& node);
Result<Term> BindDistinctTest(Scope& scope, const Node& node);
Result<Term> BindBetween(Scope& scope, const Node& node);
Result<Term> BindInList(Scope& scope, const Node& node);
Result<Term> BindNullIf(Scope& scope, const Node& node);
Result<Term> BindQuantifiedArray(Scope& scope, const Node& node);

// The fields of a kRow, or else the node as one field.
Result<std::vector<Term>> BindFields(Scope& scope, const Node& node);
Result<Term> CompareFields(Binder& binder, std::string_view name, std::vector<Term> left,
                           std::vector<Term> right, std::uint32_t position);
// The operator of ANY or ALL, which must give a boolean.
Result<Overload> ResolveQuantified(std::string_view name, SqlType left, SqlType element,
                                   std::uint32_t position);

}  // namespace winnow::pg::binding
