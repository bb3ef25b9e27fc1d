#include "sql/postgres/bind/bind.h"

#include <algorithm>
#include <array>
#include <set>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/modifications.h"
#include "sql/postgres/bind/select.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg {
namespace {

// PostgreSQL has it, so it is not reported as a mistake.
bool IsMissingType(std::string_view name) {
  constexpr std::string_view kNames =
      " aclitem box cid cidr circle datemultirange daterange inet int4multirange int4range"
      " int8multirange int8range line lseg macaddr macaddr8 money nummultirange numrange oidvector"
      " path pg_lsn point polygon refcursor regcollation regdictionary regoper regoperator"
      " regprocedure regrole tid timetz tsmultirange tsrange tstzmultirange tstzrange xid xid8 "
      "xml ";
  return name.find(' ') == std::string_view::npos &&
         kNames.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

}  // namespace

namespace binding {
namespace {

Result<void> BindTopQuery(Scope& top, const Select& select) {
  Binder& binder = top.binder;
  WINNOW_ASSIGN(Selection selection, BindSelect(top, select));
  WINNOW_TRY(Materialize(binder, selection));
  binder.bound.columns.reserve(selection.outputs.size());
  for (const Output& output : selection.outputs) {
    binder.AddColumn(output.name, output.term);
    binder.bound.outputs.push_back(output.term.slot);
  }
  binder.bound.relation = std::move(selection.relation);
  return {};
}

// The statement within, or else itself.
const Statement& Innermost(const Statement& statement) {
  const Statement* inner = nullptr;
  if (const auto* copy = statement.As<CopyStatement>()) inner = copy->query.get();
  if (const auto* cursor = statement.As<DeclareCursor>()) inner = cursor->query.get();
  if (const auto* create = statement.As<CreateTableAs>()) inner = create->query.get();
  if (const auto* explain = statement.As<ExplainStatement>()) inner = explain->statement.get();
  return inner == nullptr ? statement : Innermost(*inner);
}

Result<void> BindStatement(Scope& top, const Statement& statement) {
  if (const auto* select = statement.As<Select>()) return BindTopQuery(top, *select);
  if (const auto* insert = statement.As<Insert>()) return BindInsert(top, *insert);
  if (const auto* update = statement.As<Update>()) return BindUpdate(top, *update);
  if (const auto* deletion = statement.As<Delete>()) return BindDelete(top, *deletion);
  return Unsupported("a plan of this kind of statement");
}

Result<Bound> FinishBound(Binder& binder) {
  const std::vector<SqlType>& parameters = binder.bound.parameters;
  for (const Term& use : binder.untyped_parameters) {
    if (parameters[use.slot].Is(TypeId::kUnknown)) continue;
    return RaiseAt(use.position, "42P08", "could not determine data type of parameter ${}",
                   use.slot + 1);
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].Is(TypeId::kUnknown)) continue;
    return Raise("42P18", "could not determine data type of parameter ${}", i + 1);
  }
  WINNOW_TRY(CheckPlanSize(binder.bound, binder.context.store().options().limits));
  return std::move(binder.bound);
}

bool IsImmutableTerm(const Term& term) {
  return (term.routine == nullptr || term.routine->volatility == Volatility::kImmutable) &&
         std::ranges::all_of(term.arguments, IsImmutableTerm);
}

Result<BoundTerm> FinishBoundTerm(Scope& scope, const Node& node, Term term) {
  WINNOW_TRY(Settle(scope.binder, term));
  WINNOW_TRY(CheckPlanSize(term));
  std::set<std::size_t> columns;
  ForEachSlotTerm(term, [&](const Term& read) {
    if (read.slot < scope.end_of_from) columns.insert(read.slot);
  });
  const bool is_immutable = IsImmutableTerm(term);
  return BoundTerm{std::move(term),
                   std::move(scope.binder.bound.slot_types),
                   {columns.begin(), columns.end()},
                   is_immutable,
                   std::string(ColumnNameOf(scope.binder, node))};
}

}  // namespace
}  // namespace binding

Result<Bound> Bind(const Statement& statement, std::span<const SqlType> declared_parameters,
                   Context& context) {
  const Statement& inner = binding::Innermost(statement);
  binding::Binder binder(context);
  std::vector<SqlType>& parameters = binder.bound.parameters;
  for (const SqlType type : declared_parameters) parameters.push_back(type.unmodified());
  parameters.resize(std::max({parameters.size(), statement.parameters, inner.parameters}));
  binding::Scope top(binder);
  WINNOW_TRY(binding::BindStatement(top, inner));
  return binding::FinishBound(binder);
}

Result<BoundTerm> BindOverRow(const Node& expression, const Definition& table, SqlType wanted,
                              Context& context, RowClause clause, std::string_view column) {
  constexpr std::array<std::string_view, 6> kPlaces = {
      "DEFAULT expressions", "check constraints", "column generation expressions",
      "index expressions",   "index predicates",  "transform expressions"};
  binding::Binder binder(context);
  binding::Scope scope(binder);
  scope.clause = {kPlaces[static_cast<std::size_t>(clause)], 0};
  scope.forbids_columns = clause == RowClause::kDefault;
  WINNOW_TRY(scope.AddRange(binding::RangeOfTable(table, {}, binder.NewSlots(table))));
  scope.end_of_from = binder.next_slot();
  WINNOW_ASSIGN(Term term, binding::BindTerm(scope, expression));
  if (clause == RowClause::kCheck || clause == RowClause::kPredicate) {
    WINNOW_TRY(binding::Require(binder, term, binding::kBoolType,
                                clause == RowClause::kCheck ? "CHECK" : "WHERE"));
  } else {
    WINNOW_TRY(
        binding::Assign(binder, term, wanted, column,
                        clause <= RowClause::kGenerated ? "default expression" : "expression"));
  }
  return binding::FinishBoundTerm(scope, expression, std::move(term));
}

Result<BoundTerm> BindOverRow(std::string_view expression, const Definition& table, SqlType wanted,
                              Context& context, RowClause clause, std::string_view column) {
  WINNOW_ASSIGN(const Node node, ParseExpression(expression));
  return BindOverRow(node, table, wanted, context, clause, column);
}

Result<BoundTerm> BindConstant(const Node& expression, SqlType wanted,
                               std::span<const SqlType> parameters, Context& context) {
  binding::Binder binder(context);
  binder.bound.parameters.assign(parameters.begin(), parameters.end());
  binding::Scope scope(binder);
  scope.clause = {"EXECUTE parameters", 0};
  WINNOW_ASSIGN(Term term, binding::BindTerm(scope, expression));
  if (!wanted.Is(TypeId::kUnknown) && term.type != wanted &&
      FindCast(term.type, wanted, CastContext::kAssignment) == nullptr) {
    return binding::RaiseAt(term.position, "42804",
                            "parameter of type {} cannot be coerced to the expected type {}",
                            NameOf(term.type.unmodified()), NameOf(wanted));
  }
  WINNOW_TRY(binding::Convert(binder, term, wanted, CastContext::kAssignment));
  return binding::FinishBoundTerm(scope, expression, std::move(term));
}

Result<SqlType> ResolveType(const TypeName& name) {
  std::optional<SqlType> type = FindType(name.name);
  if (!type && IsMissingType(name.name)) {
    return binding::RaiseAt(name.begin, "0A000", "type {} is not supported", name.name);
  }
  if (!type) {
    return binding::RaiseAt(name.begin, "42704", "type \"{}{}{}{}\" does not exist", name.schema,
                            name.schema.empty() ? "" : ".", name.name, name.is_array ? "[]" : "");
  }
  if (name.is_array) {
    if (InfoOf(type->id).array_oid == 0) {
      return binding::RaiseAt(name.begin, "42704", "type \"{}[]\" does not exist", name.name);
    }
    type = type->array();
  }
  if (name.modifiers.empty()) return *type;
  return binding::Located(name.begin, WithModifiers(*type, name.modifiers));
}

}  // namespace winnow::pg
