#include "sql/postgres/bind/subqueries.h"

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/common_tables.h"
#include "sql/postgres/bind/comparisons.h"
#include "sql/postgres/bind/select.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

Result<Selection> BindInnerQuery(Scope& scope, const Node& node) {
  if ((scope.clause.allows & Clause::kSubqueries) == 0) {
    // The clause's name is a plural, which this message does not use.
    std::string_view place = scope.clause.name;
    if (place.ends_with('s')) place.remove_suffix(1);
    return RaiseAt(node.position, "0A000", "cannot use subquery in {}", place);
  }
  const Override nesting(scope.binder.subqueries, scope.binder.subqueries + 1);
  const RepeatedPart part(scope.binder);
  const Slot first = scope.binder.next_slot();
  WINNOW_ASSIGN(Selection query, BindSelect(scope, *node.query));
  for (Output& output : query.outputs) WINNOW_TRY(Settle(scope.binder, output.term));
  const auto reads_outer = [&](const Output& output) { return FindRead(output.term, 0, first); };
  if (Result<void> once = part.Check();
      !once &&
      (FindRead(query.relation, 0, first) || std::ranges::any_of(query.outputs, reads_outer))) {
    return Fail(std::move(once.error()));
  }
  return query;
}

// A term of `kind` over `column` of the query's rows.
Term OverQuery(Binder& binder, Term::Kind kind, Selection& query, Term column) {
  Term term = {kind, kind == Term::Kind::kArrayOf ? column.type.array() : column.type};
  Projection projection(binder, query.first_slot);
  term.slot = projection.Add(std::move(column));
  projection.Finish(query.relation);
  term.query = std::make_shared<const Relation>(std::move(query.relation));
  return term;
}

// For rows and arrays, of which there are no arrays: true = ANY (ARRAY (SELECT left op right ...)).
Result<Term> QuantifyTruths(Binder& binder, Term::Kind kind, const Node& node,
                            std::vector<Term> left, Selection& query) {
  std::vector<Term> right;
  right.reserve(query.outputs.size());
  for (Output& output : query.outputs) right.push_back(std::move(output.term));
  WINNOW_ASSIGN(Term test,
                CompareFields(binder, node.text, std::move(left), std::move(right), node.position));
  WINNOW_TRY(Require(binder, test, kBoolType, "ANY/ALL"));
  WINNOW_ASSIGN(const Overload equals, ResolveQuantified("=", kBoolType, kBoolType, node.position));
  Term truths = OverQuery(binder, Term::Kind::kArrayOf, query, std::move(test));
  return Compound(kind, kBoolType, ListOf(Truth(true), std::move(truths)), equals.routine);
}

}  // namespace

Result<Term> BindSubquery(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(Selection query, BindInnerQuery(scope, node));
  if (node.kind == NodeKind::kExists) {
    return Term{.kind = Term::Kind::kExists,
                .type = kBoolType,
                .query = std::make_shared<const Relation>(std::move(query.relation))};
  }
  if (query.outputs.size() != 1) {
    return RaiseAt(node.position, "42601", "subquery must return only one column");
  }
  Output& output = query.outputs[0];
  if (node.kind == NodeKind::kScalarQuery) {
    scope.binder.subquery_names[node.query.get()] = output.name;
    return OverQuery(scope.binder, Term::Kind::kScalar, query, std::move(output.term));
  }
  if (output.term.type.is_array) {
    return Locate(node.position, Unsupported("a multidimensional array"));
  }
  return OverQuery(scope.binder, Term::Kind::kArrayOf, query, std::move(output.term));
}

Result<Term> BindQuantifiedQuery(Scope& scope, const Node& node) {
  Binder& binder = scope.binder;
  WINNOW_ASSIGN(std::vector<Term> left, BindFields(scope, node.children[0]));
  // What moves into the subquery is named first, so that its slots are outer references there.
  Sharing sharing(binder);
  const bool compares_inside = left.size() > 1 || left[0].type.is_array;
  if (compares_inside) {
    for (Term& field : left) sharing.Name(field);
  }
  WINNOW_ASSIGN(Selection query, BindInnerQuery(scope, node));
  if (query.outputs.size() != left.size()) {
    return RaiseAt(node.position, "42601", "subquery has too {} columns",
                   query.outputs.size() > left.size() ? "many" : "few");
  }
  const Term::Kind kind = node.kind == NodeKind::kAnyQuery ? Term::Kind::kAny : Term::Kind::kAll;
  Term& column = query.outputs[0].term;
  if (compares_inside || column.type.is_array) {
    sharing.Name(left[0]);
    WINNOW_ASSIGN(Term test, QuantifyTruths(binder, kind, node, std::move(left), query));
    return sharing.Around(std::move(test));
  }
  WINNOW_ASSIGN(const Overload overload,
                ResolveQuantified(node.text, left[0].type, column.type, node.position));
  WINNOW_TRY(Convert(binder, left[0], overload.parameters[0]));
  WINNOW_TRY(Convert(binder, column, overload.parameters[1]));
  left.push_back(OverQuery(binder, Term::Kind::kArrayOf, query, std::move(column)));
  return Compound(kind, kBoolType, std::move(left), overload.routine);
}

}  // namespace winnow::pg::binding
