#include "sql/postgres/bind/calls.h"

#include <algorithm>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/bind/windows.h"
#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/tables/definitions.h"

namespace winnow::pg::binding {
namespace {

// As in PostgreSQL.
constexpr std::size_t kCallArgumentsMax = 100;
constexpr std::size_t kPendingCallsMax = 4096;

Result<void> CheckCallSchema(const Context& context, const Node& node) {
  if (node.qualifiers.empty()) return {};
  const std::string& schema = node.qualifiers.back();
  if (schema == "pg_catalog" || schema == "information_schema" || schema == kPublicSchema ||
      FindSchema(context, schema)) {
    return {};
  }
  return RaiseAt(node.position, "3F000", "schema \"{}\" does not exist", schema);
}

Result<void> CheckPlainCall(const Node& node) {
  if (node.clauses == nullptr) return {};
  const CallClauses& clauses = *node.clauses;
  if (clauses.over) {
    return RaiseAt(node.position, "42809",
                   "OVER specified, but {} is not a window function nor an aggregate function",
                   node.text);
  }
  const std::string written = clauses.is_star       ? node.text + "(*)"
                              : clauses.is_distinct ? "DISTINCT"
                              : clauses.filter      ? "FILTER"
                                                    : "ORDER BY";
  return RaiseAt(node.position, "42809", "{} specified, but {} is not an aggregate function",
                 written, node.text);
}

Result<Term> BindPlainCall(Scope& scope, const Node& node) {
  Binder& binder = scope.binder;
  WINNOW_ASSIGN(std::vector<Term> arguments, BindTerms(scope, node.children));
  if (node.text == "pg_typeof" && arguments.size() == 1) {
    if (arguments[0].kind == Term::Kind::kParameter && IsUnknown(arguments[0])) {
      binder.untyped_parameters.push_back(arguments[0]);
    }
    return Constant({TypeId::kRegtype}, Value::Int(OidOf(arguments[0].type)));
  }
  const Result<Overload> overload =
      ResolveFunction(node.text, TypesOf(arguments), CatalogRoutines());
  if (overload) {
    WINNOW_TRY(CheckPlainCall(node));
    return Invoke(binder, *overload, std::move(arguments));
  }
  // The name of a type casts to it.
  const std::optional<SqlType> type = FindType(node.text);
  if (!type || arguments.size() != 1 || InfoOf(type->id).name != node.text ||
      FindCast(arguments[0].type, *type, CastContext::kExplicit) == nullptr) {
    return Locate(node.position, overload.error());
  }
  WINNOW_TRY(CheckPlainCall(node));
  WINNOW_TRY(Convert(binder, arguments[0], *type, CastContext::kExplicit));
  return std::move(arguments[0]);
}

template <class Visit>
void ForEachTermOf(const PendingCall& call, Visit visit) {
  for (const Term& argument : call.arguments) visit(argument);
  for (const SortTerm& key : call.order) visit(key.term);
  if (call.filter) visit(*call.filter);
}

// An aggregate that reads only outer columns would belong to the outer query.
Result<void> CheckAggregateLevel(const Scope& scope, const PendingCall& call, const Node& node) {
  bool reads_outer = false;
  bool reads_own = false;
  ForEachTermOf(call, [&](const Term& term) {
    reads_outer = reads_outer || FindRead(term, 0, scope.first_slot) != nullptr;
    reads_own = reads_own || FindRead(term, scope.first_slot, scope.end_of_from) != nullptr;
  });
  if (reads_own || !reads_outer) return {};
  return Locate(node.position, Unsupported("an aggregate of only the columns of an outer query"));
}

Result<void> CheckDistinctCall(Binder& binder, PendingCall& call) {
  for (const SortTerm& key : call.order) {
    const auto is_key = [&](const Term& argument) {
      return IsSameTerm(argument, key.term) ||
             (argument.kind == Term::Kind::kSlot && key.term.kind == Term::Kind::kSlot &&
              argument.slot == key.term.slot);
    };
    if (std::ranges::none_of(call.arguments, is_key)) {
      return RaiseAt(key.term.position, "42P10",
                     "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument "
                     "list");
    }
  }
  for (Term& argument : call.arguments) WINNOW_TRY(RequireOrder(binder, argument, true));
  return {};
}

constexpr Clause kAggregateArgument = {"the arguments of an aggregate"};

Result<Term> BindAggregate(Scope& scope, const Node& node) {
  const Clause around = scope.clause;
  const Override within(scope.clause,
                        Clause{kAggregateArgument.name, around.allows & Clause::kSubqueries});
  PendingCall call;
  WINNOW_ASSIGN(const SqlType type, BindAggregateOperands(scope, node, call));
  if (node.clauses != nullptr) {
    WINNOW_ASSIGN(call.order, BindSortTerms(scope, node.clauses->order_by));
    call.is_distinct = node.clauses->is_distinct;
    if (call.is_distinct) WINNOW_TRY(CheckDistinctCall(scope.binder, call));
  }
  WINNOW_TRY(CheckAggregateLevel(scope, call, node));
  if (around.name == kAggregateArgument.name) {
    return RaiseAt(node.position, "42803", "aggregate function calls cannot be nested");
  }
  if ((around.allows & Clause::kAggregates) == 0) {
    return RaiseAt(node.position, "42803", "aggregate functions are not allowed in {}",
                   around.name);
  }
  return scope.binder.Read(AddCall(scope.binder, scope.aggregates, std::move(call), type));
}

// Equal calls run side by side, so one serves for them all unless it is volatile.
Result<std::vector<Slot>> AddSet(Scope& scope, Term call, std::uint32_t position) {
  if (scope.clause.name == kAggregateArgument.name) {
    return RaiseAt(position, "0A000",
                   "aggregate function calls cannot contain set-returning function calls");
  }
  if ((scope.clause.allows & Clause::kSets) == 0) {
    return RaiseAt(position, "0A000", "set-returning functions are not allowed in {}",
                   scope.clause.name);
  }
  std::size_t nesting = 0;
  for (const PendingSet& other : scope.sets) {
    const std::vector<Slot>& slots = other.call.slots;
    if (IsSameTerm(other.call.call, call) && !IsVolatileTerm(call)) return slots;
    if (FindRead(call, slots.front(), slots.back() + 1) != nullptr) {
      nesting = std::max(nesting, other.nesting + 1);
    }
  }
  WINNOW_TRY(scope.binder.CountRelation());
  scope.sets.push_back({ExpansionOf(scope.binder, std::move(call)), nesting});
  return scope.sets.back().call.slots;
}

bool IsSameCall(const PendingCall& left, const PendingCall& right) {
  return left.aggregate == right.aggregate && left.function == right.function &&
         left.frame_end == right.frame_end && left.is_distinct == right.is_distinct &&
         std::ranges::equal(left.arguments, right.arguments, IsSameTerm) &&
         IsSameOrder(left.order, right.order) &&
         left.filter.has_value() == right.filter.has_value() &&
         (!left.filter || IsSameTerm(*left.filter, *right.filter));
}

}  // namespace

Result<SqlType> BindAggregateOperands(Scope& scope, const Node& node, PendingCall& call) {
  WINNOW_ASSIGN(std::vector<Term> arguments, BindTerms(scope, node.children));
  WINNOW_ASSIGN(Term resolved,
                InvokeFunction(scope.binder, node.text, std::move(arguments), node.position));
  if (node.children.empty() && (node.clauses == nullptr || !node.clauses->is_star)) {
    return RaiseAt(node.position, "42809",
                   "{}(*) must be used to call a parameterless aggregate function", node.text);
  }
  call.aggregate = resolved.routine;
  call.arguments = std::move(resolved.arguments);
  if (node.clauses != nullptr && node.clauses->filter) {
    const Clause filter = {"FILTER", scope.clause.allows & ~(Clause::kWindows | Clause::kSets)};
    WINNOW_ASSIGN(call.filter, BindCondition(scope, filter, *node.clauses->filter));
  }
  return resolved.type;
}

Result<Term> BindCallOrSet(Scope& scope, const Node& node) {
  WINNOW_TRY(CheckCallSchema(scope.binder.context, node));
  if (node.children.size() > kCallArgumentsMax) {
    return RaiseAt(node.position, "54023", "cannot pass more than {} arguments to a function",
                   kCallArgumentsMax);
  }
  if (scope.aggregates.size() >= kPendingCallsMax) {
    return Raise("54001", "a query can have at most {} aggregates", kPendingCallsMax);
  }
  if (node.clauses != nullptr && node.clauses->is_variadic) {
    return Locate(node.position, Unsupported("VARIADIC"));
  }
  const bool is_aggregate = IsAggregateName(node.text);
  if (IsWindowFunctionName(node.text) ||
      (is_aggregate && node.clauses != nullptr && node.clauses->over)) {
    if (scope.clause.name == kAggregateArgument.name) {
      return RaiseAt(node.position, "42803",
                     "aggregate function calls cannot contain window function calls");
    }
    return BindWindowCall(scope, node);
  }
  return is_aggregate ? BindAggregate(scope, node) : BindPlainCall(scope, node);
}

Result<Term> BindCallOrRecord(Scope& scope, const Node& node,
                              std::span<const RoutineColumn>& fields) {
  WINNOW_ASSIGN(Term term, BindCallOrSet(scope, node));
  if (ReturnsSet(term)) {
    if (term.routine->columns.size() > 1) fields = term.routine->columns;
    WINNOW_ASSIGN(const std::vector<Slot> slots, AddSet(scope, std::move(term), node.position));
    term = scope.binder.Read(slots[0]);
  }
  term.position = std::min(term.position, node.position);
  return term;
}

Result<Term> BindCall(Scope& scope, const Node& node) {
  std::span<const RoutineColumn> fields;
  WINNOW_ASSIGN(Term term, BindCallOrRecord(scope, node, fields));
  if (!fields.empty()) return RecordAsValue(node.position);
  return term;
}

Result<Term> BindField(Scope& scope, const Node& node) {
  const Node& operand = node.children[0];
  if ((operand.kind != NodeKind::kCall && operand.kind != NodeKind::kColumn) || node.text == "*") {
    return Locate(node.position, Unsupported("selecting a field of a value"));
  }
  Term first;
  std::span<const RoutineColumn> fields;
  if (operand.kind == NodeKind::kCall) {
    WINNOW_ASSIGN(first, BindCallOrRecord(scope, operand, fields));
  } else {
    WINNOW_ASSIGN(const NamedSlot column, scope.FindColumn(operand));
    first = scope.binder.Read(column.slot);
    fields = column.fields;
  }
  if (fields.empty()) {
    return RaiseAt(operand.position, "42809",
                   "column notation .{} applied to type {}, which is not a composite type",
                   node.text, NameOf(first.type.unmodified()));
  }
  const auto field = std::ranges::find(fields, node.text, &RoutineColumn::name);
  if (field == fields.end()) {
    return RaiseAt(operand.position, "42703",
                   "could not identify column \"{}\" in record data type", node.text);
  }
  return scope.binder.Read(first.slot + static_cast<Slot>(field - fields.begin()));
}

bool ReturnsSet(const Term& term) {
  return term.kind == Term::Kind::kCall && term.routine->rows != nullptr;
}

plan::Expand::Call ExpansionOf(Binder& binder, Term call) {
  std::vector<Slot> slots;
  for (const RoutineColumn& column : call.routine->columns) {
    // A column that is declared with no type has the call's.
    slots.push_back(binder.NewSlot(column.type.Is(TypeId::kUnknown) ? call.type : column.type));
  }
  if (slots.empty()) slots.push_back(binder.NewSlot(call.type));
  return {std::move(call), std::move(slots)};
}

Result<std::vector<SortTerm>> BindSortTerms(Scope& scope, std::span<const SortItem> items) {
  std::vector<SortTerm> keys;
  for (const SortItem& item : items) {
    WINNOW_ASSIGN(Term term, BindTerm(scope, item.value));
    WINNOW_TRY(RequireOrder(scope.binder, term, false));
    keys.push_back({std::move(term), item.is_descending, item.nulls_first});
  }
  return keys;
}

bool IsSameOrder(std::span<const SortTerm> left, std::span<const SortTerm> right) {
  return std::ranges::equal(left, right, [](const SortTerm& a, const SortTerm& b) {
    return a.is_descending == b.is_descending && a.nulls_first == b.nulls_first &&
           IsSameTerm(a.term, b.term);
  });
}

Slot AddCall(Binder& binder, std::vector<PendingCall>& calls, PendingCall call, SqlType type) {
  bool is_volatile = false;
  ForEachTermOf(call, [&](const Term& term) { is_volatile = is_volatile || IsVolatileTerm(term); });
  for (const PendingCall& other : calls) {
    if (!is_volatile && IsSameCall(other, call)) return other.slot;
  }
  call.slot = binder.NewSlot(type);
  return calls.emplace_back(std::move(call)).slot;
}

}  // namespace winnow::pg::binding
