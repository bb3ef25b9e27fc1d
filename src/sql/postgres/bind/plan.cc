#include "sql/postgres/bind/plan.h"

#include <algorithm>

#include "sql/postgres/functions/routine.h"

namespace winnow::pg {

bool IsSameTerm(const Term& left, const Term& right) {
  return left.kind == right.kind && left.slot == right.slot && left.routine == right.routine &&
         left.type == right.type && left.query == right.query && left.value == right.value &&
         std::ranges::equal(left.arguments, right.arguments, IsSameTerm);
}

bool IsVolatileTerm(const Term& term) {
  return (term.routine != nullptr && term.routine->volatility == Volatility::kVolatile) ||
         std::ranges::any_of(term.arguments, IsVolatileTerm);
}

void ForEachOwnTerm(const Relation& relation, const std::function<void(const Term&)>& visit) {
  if (const auto* values = std::get_if<plan::Values>(&relation.step)) {
    for (const Term& cell : values->cells) visit(cell);
  } else if (const auto* expand = std::get_if<plan::Expand>(&relation.step)) {
    for (const plan::Expand::Call& call : expand->calls) visit(call.call);
  } else if (const auto* filter = std::get_if<plan::Filter>(&relation.step)) {
    visit(filter->condition);
  } else if (const auto* project = std::get_if<plan::Project>(&relation.step)) {
    for (const plan::Project::Column& column : project->columns) visit(column.term);
  } else if (const auto* join = std::get_if<plan::Join>(&relation.step)) {
    if (join->condition) visit(*join->condition);
  } else if (const auto* limit = std::get_if<plan::Limit>(&relation.step)) {
    if (limit->count) visit(*limit->count);
    if (limit->offset) visit(*limit->offset);
  }
}

void ForEachSlotTerm(const Term& term, const std::function<void(const Term&)>& visit) {
  if (term.kind == Term::Kind::kSlot) visit(term);
  for (const Term& argument : term.arguments) ForEachSlotTerm(argument, visit);
  if (term.query != nullptr) ForEachSlotTerm(*term.query, visit);
}

void ForEachSlotTerm(const Relation& relation, const std::function<void(const Term&)>& visit) {
  ForEachOwnTerm(relation, [&](const Term& term) { ForEachSlotTerm(term, visit); });
  for (const Relation& input : relation.inputs) ForEachSlotTerm(input, visit);
}

}  // namespace winnow::pg
