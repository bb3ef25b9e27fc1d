#include "sql/postgres/run/guards.h"

#include <algorithm>

namespace winnow::pg::run {
namespace {

bool CallsFallibleDistance(const Scope& scope, const Term& term) {
  if (IsDistanceCall(term)) return MayFailForSomeRows(scope, term);
  return std::ranges::any_of(term.arguments,
                             [&](const Term& of) { return CallsFallibleDistance(scope, of); });
}

// Whether it is NULL for the row of NULLs that an outer join puts in place of `rows`.
bool IsNullWithout(const Relation& rows, const Term& term) {
  if (term.kind == Term::Kind::kSlot) return Yields(rows, term.slot);
  return term.kind == Term::Kind::kCall && term.routine->is_strict &&
         std::ranges::any_of(term.arguments,
                             [&](const Term& of) { return IsNullWithout(rows, of); });
}

}  // namespace

bool MayFailForSomeRows(const Scope& scope, const Term& given, std::size_t depth) {
  constexpr std::size_t kExaminedDepthMax = 6;
  const Term& term = Resolved(scope, given);
  if (term.kind == Term::Kind::kSlot || FreeSlots(term).empty()) return false;
  if (depth == kExaminedDepthMax) return true;
  const Meaning meaning = MeaningOf(term);
  const bool is_distance = IsDistanceCall(term);
  const bool is_of_vectors = HeldAs(term.type) == Type::kVector;
  const bool keeps_dimensions = meaning == Meaning::kCast && is_of_vectors &&
                                term.type.modifier == term.arguments[0].type.modifier;
  const bool moves_real = (meaning == Meaning::kSubtract || meaning == Meaning::kNegate) &&
                          term.type.Is(TypeId::kFloat8);
  if (!is_distance && !keeps_dimensions && !moves_real && meaning != Meaning::kRank &&
      meaning != Meaning::kToTsvector)
    return true;
  return std::ranges::any_of(term.arguments, [&](const Term& argument) {
    const Term& read = Resolved(scope, argument);
    const bool is_mixed = is_distance && read.type.modifier == -1 &&
                          PlainValue(scope, read) == nullptr && !FreeSlots(read).empty();
    return is_mixed || MayFailForSomeRows(scope, read, depth + 1);
  });
}

bool NeedsGuard(const Scope& scope, const Term& condition) {
  bool needs = CallsFallibleDistance(scope, condition);
  OfferReads(scope, FreeSlots(condition), [&](Slot slot) {
    const Term* definition = scope.DefinitionOf(slot);
    needs = needs || (definition != nullptr && CallsFallibleDistance(scope, *definition));
    return needs;
  });
  return needs;
}

void DeferDistances(Scope& scope, const Relation& relation, std::vector<Slot>& deferred) {
  const plan::Step& step = relation.step;
  if (const auto* project = std::get_if<plan::Project>(&step)) {
    for (const auto& [slot, term] : project->columns) {
      if (!CallsFallibleDistance(scope, term) || Varies(term) || CallsRank(term) ||
          !IsNullWithout(relation.inputs[0], term)) {
        continue;
      }
      scope.Define(slot, term);
      deferred.push_back(slot);
    }
  } else if (!std::holds_alternative<plan::Join>(step) &&
             !std::holds_alternative<plan::Filter>(step)) {
    return;
  }
  for (const Relation& input : relation.inputs) DeferDistances(scope, input, deferred);
}

}  // namespace winnow::pg::run
