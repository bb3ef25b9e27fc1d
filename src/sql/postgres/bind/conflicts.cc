#include "sql/postgres/bind/conflicts.h"

#include <algorithm>

#include "sql/postgres/bind/assignments.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::binding {
namespace {

constexpr Clause kIndexClause = {"index expressions", 0};
constexpr Clause kPredicateClause = {"index predicates", 0};

// Whether one of the conditions that `given` joins by AND is `wanted`, or likewise for its parts.
bool Implies(const Term& given, const Term& wanted) {
  const auto is_implied = [&](const Term& part) { return Implies(given, part); };
  const auto implies = [&](const Term& part) { return Implies(part, wanted); };
  if (wanted.kind == Term::Kind::kAnd) return std::ranges::all_of(wanted.arguments, is_implied);
  if (given.kind == Term::Kind::kAnd) return std::ranges::any_of(given.arguments, implies);
  return IsSameTerm(given, wanted);
}

bool HasAll(std::span<const Term> terms, std::span<const Term> wanted) {
  return std::ranges::all_of(wanted, [&](const Term& term) {
    return std::ranges::any_of(terms, [&](const Term& other) { return IsSameTerm(term, other); });
  });
}

Result<bool> IsArbiter(Scope& scope, const IndexDefinition& index, std::span<const Term> targets,
                       const Term& where) {
  std::vector<Term> keys;
  for (const IndexKey& key : index.keys) {
    if (key.column) {
      keys.push_back(scope.binder.Read(scope.ranges[0].columns[*key.column].slot));
      continue;
    }
    WINNOW_ASSIGN(const Node node, ParseExpression(key.expression));
    WINNOW_ASSIGN(Term term, BindIn(scope, kIndexClause, node));
    keys.push_back(std::move(term));
  }
  if (!HasAll(keys, targets) || !HasAll(targets, keys)) return false;
  if (index.predicate.empty()) return true;
  WINNOW_ASSIGN(const Node node, ParseExpression(index.predicate));
  WINNOW_ASSIGN(const Term predicate, BindCondition(scope, kPredicateClause, node));
  return Implies(where, predicate);
}

Result<std::vector<std::size_t>> ArbiterOfConstraint(const Definition& table,
                                                     const std::string& name) {
  const ConstraintDefinition* constraint = table.FindConstraint(name);
  if (constraint == nullptr) {
    return Raise("42704", "constraint \"{}\" for table \"{}\" does not exist", name, table.name);
  }
  if (constraint->kind > ConstraintDefinition::Kind::kUnique) {
    return Raise("42809", "constraint in ON CONFLICT clause has no associated index");
  }
  return std::vector<std::size_t>(1, table.FindIndex(constraint->index) - table.indexes.data());
}

Result<std::vector<std::size_t>> InferArbiters(Scope& scope, const Definition& table,
                                               const OnConflict& syntax) {
  if (!syntax.constraint.empty()) return ArbiterOfConstraint(table, syntax.constraint);
  const Override within(scope.clause, kIndexClause);
  WINNOW_ASSIGN(const std::vector<Term> targets, BindTerms(scope, syntax.targets));
  Term where = Truth(true);
  if (syntax.target_where) {
    WINNOW_ASSIGN(where, BindCondition(scope, kPredicateClause, *syntax.target_where, "WHERE"));
  }
  std::vector<std::size_t> arbiters;
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    if (!table.indexes[i].is_unique) continue;
    WINNOW_ASSIGN(const bool matches,
                  targets.empty() ? true : IsArbiter(scope, table.indexes[i], targets, where));
    if (matches) arbiters.push_back(i);
  }
  if (!arbiters.empty() || targets.empty()) return arbiters;
  return Raise("42P10",
               "there is no unique or exclusion constraint matching the ON CONFLICT specification");
}

}  // namespace

Result<ConflictAction> BindOnConflict(Scope& scope, const Definition& table,
                                      const OnConflict& syntax) {
  ConflictAction action = {.updates = !syntax.assignments.empty()};
  if (action.updates && syntax.targets.empty() && syntax.constraint.empty()) {
    return RaiseAt(syntax.begin, "42601",
                   "ON CONFLICT DO UPDATE requires inference specification or constraint name");
  }
  WINNOW_ASSIGN(action.arbiters, InferArbiters(scope, table, syntax));
  action.excluded = scope.binder.NewSlots(table);
  if (!action.updates) return action;

  WINNOW_TRY(scope.AddRange(RangeOfTable(table, "excluded", action.excluded)));
  scope.end_of_from = scope.binder.next_slot();
  WINNOW_ASSIGN(action.assignments, BindAssignments(scope, table, syntax.assignments));
  if (syntax.where) {
    WINNOW_ASSIGN(action.condition, BindCondition(scope, {"WHERE"}, *syntax.where));
  }
  // RETURNING may not read it, but the error says that it is there.
  std::swap(scope.ranges.front(), scope.ranges.back());
  scope.first_visible = 1;
  return action;
}

}  // namespace winnow::pg::binding
