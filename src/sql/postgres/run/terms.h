// What the planner asks of terms and relations.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sql/postgres/functions/routine.h"
#include "sql/postgres/run/execution.h"

namespace winnow::pg::run {

using Conditions = std::vector<const Term*>;

inline bool HasSlot(std::span<const Slot> slots, Slot slot) {
  return std::ranges::find(slots, slot) != slots.end();
}
// Its place, at which it is added if it is not there.
std::size_t AddSlot(std::vector<Slot>& slots, Slot slot);

void AddConjuncts(const Term& condition, Conditions& conjuncts);

bool Yields(const Relation& relation, Slot slot);
// Those that it reads and does not define, through subqueries too. They ascend.
std::vector<Slot> FreeSlots(const Term& term);
std::vector<Slot> FreeSlots(const Relation& relation);

// Whether it must be computed just once for each row. A subquery that runs only once does not.
bool Varies(const Term& term);
bool CallsVolatile(const Relation& relation);

inline Meaning MeaningOf(const Term& term) {
  return term.kind == Term::Kind::kCall ? term.routine->meaning : Meaning::kNone;
}
inline bool IsDistanceCall(const Term& term) {
  return MeaningOf(term) >= Meaning::kL2Distance && MeaningOf(term) <= Meaning::kJaccardDistance;
}
bool CallsRank(const Term& term);
// Whether its definition does. Only a table's scan knows the rank of a text search, so an operator
// asks its input for such a slot, and not for what that reads.
bool IsRankSlot(const Scope& scope, Slot slot);

// Offers each slot that is read to `take`. Of one that it refuses and that has a definition, it is
// offered those which the definition reads.
using SlotTaker = std::function<bool(Slot)>;
void OfferReads(const Scope& scope, std::span<const Slot> slots, const SlotTaker& take);
// Whether `part` yields each slot of `whole` that is needed to compute `slots`.
bool LiesWithin(const Scope& scope, std::span<const Slot> slots, const Relation& whole,
                const Relation& part);

// Through the definitions of slots, and casts that change no value.
const Term& Resolved(const Scope& scope, const Term& term);
Term TermOfSlot(const Scope& scope, Slot slot);
// Of a constant, a parameter or a fixed slot. Otherwise null.
const Value* PlainValue(const Scope& scope, const Term& term);

// Whether they surely have the same value for each row. With `first`, `right` is bound over a row
// of a table, whose slot i is first + i here.
bool AreAlike(const Scope& scope, const Term& left, const Term& right,
              std::optional<Slot> first = {});

}  // namespace winnow::pg::run
