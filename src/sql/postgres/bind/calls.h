// Calls of functions. An aggregate, a window function or a set is left with the scope, and the
// term reads the slot that its result will have.
#pragma once

#include <span>
#include <vector>

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

Result<Term> BindCall(Scope& scope, const Node& node);
// It may also return a set of records. It then sets `fields`, and the term reads the first of them.
Result<Term> BindCallOrRecord(Scope& scope, const Node& node,
                              std::span<const RoutineColumn>& fields);
// (record).name, of such a call or of a subquery's column that is one.
Result<Term> BindField(Scope& scope, const Node& node);

// Like BindCall(), but it gives the call itself if that returns a set.
Result<Term> BindCallOrSet(Scope& scope, const Node& node);
bool ReturnsSet(const Term& term);
// With a new slot for each of its columns.
plan::Expand::Call ExpansionOf(Binder& binder, Term call);

// Sets the call's routine, arguments and filter, and gives the type of its result.
Result<SqlType> BindAggregateOperands(Scope& scope, const Node& node, PendingCall& call);
Result<std::vector<SortTerm>> BindSortTerms(Scope& scope, std::span<const SortItem> items);
bool IsSameOrder(std::span<const SortTerm> left, std::span<const SortTerm> right);
// The slot of an equal call among `calls`, or else a new one of `type`, with which it is added.
Slot AddCall(Binder& binder, std::vector<PendingCall>& calls, PendingCall call, SqlType type);

}  // namespace winnow::pg::binding
