// Casts, which are also what gives a quoted literal or a parameter its type. All work in place.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/binder.h"
#include "sql/postgres/functions/resolve.h"

namespace winnow::pg::binding {

// 42846 if there is no such cast. Unless it is explicit, a `to` with no modifier keeps the term's.
Result<void> Convert(Binder& binder, Term& term, SqlType to,
                     CastContext context = CastContext::kImplicit);
// Makes it text if its type is unknown.
Result<void> Settle(Binder& binder, Term& term);
// As the argument of `construct`, such as WHERE.
Result<void> Require(Binder& binder, Term& term, SqlType type, std::string_view construct);
// As a value of `column`. `what` is what the message calls the term.
Result<void> Assign(Binder& binder, Term& term, SqlType type, std::string_view column,
                    std::string_view what = "expression");

// Converts them all to their common type, which it gives.
Result<SqlType> Unify(Binder& binder, std::span<Term* const> terms, std::string_view construct);
Result<SqlType> Unify(Binder& binder, std::vector<Term>& terms, std::string_view construct);

// For a key that is sorted or, if `only_compares`, grouped.
Result<void> RequireOrder(Binder& binder, Term& term, bool only_compares);

// A call of the overload, with the arguments converted to its parameters.
Result<Term> Invoke(Binder& binder, const Overload& overload, std::vector<Term> arguments);
// These two choose the overload first, and point at `position` if they cannot.
Result<Term> InvokeFunction(Binder& binder, std::string_view name, std::vector<Term> arguments,
                            std::uint32_t position);
Result<Term> InvokeOperator(Binder& binder, std::string_view name, std::vector<Term> arguments,
                            std::uint32_t position);

// Of elements that have the type already.
Result<Term> MakeArray(SqlType element, std::vector<Term> elements);

}  // namespace winnow::pg::binding
