#include "sql/postgres/bind/binder.h"

#include "sql/common/limits.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::binding {
namespace {

Failure TooComplex(std::string_view what, std::size_t most) {
  return Raise("54001", "statement is too complex: it has more than {} {}", most, what);
}

class PlanSize {
 public:
  void Add(const Term& term, std::size_t depth, bool is_per_row) {
    if (IsTooDeep(depth)) return;
    if (is_per_row && !term.arguments.empty()) ++operations_;
    for (const Term& argument : term.arguments) Add(argument, depth + 1, is_per_row);
    if (term.query != nullptr) Add(*term.query, depth + 1);
  }

  void Add(const Relation& relation, std::size_t depth) {
    if (IsTooDeep(depth)) return;
    const bool is_per_row = !std::holds_alternative<plan::Values>(relation.step);
    ForEachOwnTerm(relation, [&](const Term& term) { Add(term, depth + 1, is_per_row); });
    for (const Relation& input : relation.inputs) Add(input, depth + 1);
  }

  [[nodiscard]] Result<void> Check(std::size_t terms_max) const {
    if (is_too_deep_) return TooComplex("levels of nesting", kPlanDepthMax);
    if (operations_ > terms_max) return TooComplex("operations (max_terms)", terms_max);
    return {};
  }

 private:
  bool IsTooDeep(std::size_t depth) { return is_too_deep_ = is_too_deep_ || depth > kPlanDepthMax; }

  bool is_too_deep_ = false;
  std::size_t operations_ = 0;
};

}  // namespace

Slot Binder::NewSlot(SqlType type, Origin origin) {
  bound.slot_types.push_back(type);
  origins_.push_back(origin);
  return next_slot() - 1;
}

Slot Binder::NewSlots(const Definition& table) {
  const Slot first = next_slot();
  for (const ColumnDefinition& column : table.columns) {
    NewSlot(column.type, {table.oid, column.number});
  }
  return first;
}

Term Binder::Read(Slot slot) const { return {Term::Kind::kSlot, bound.slot_types[slot], slot}; }

void Binder::AddColumn(std::string_view name, const Term& term) {
  const bool is_stored = term.kind == Term::Kind::kSlot && term.type == bound.slot_types[term.slot];
  const Origin origin = is_stored ? origins_[term.slot] : Origin();
  bound.columns.push_back({std::string(name), term.type, origin.table, origin.number});
}

Result<void> Binder::CountTerms(std::size_t count, std::size_t bytes) {
  terms_ += count;
  bytes_ += bytes;
  if (repeats > 0) repeated_terms_ += count;
  if (terms_ > sql::kValuesMax) return TooComplex("terms", sql::kValuesMax);
  if (bytes_ > sql::kConstantBytesMax) {
    return TooComplex("bytes of constants", sql::kConstantBytesMax);
  }
  if (repeated_terms_ > kRepeatedTermsMax) {
    return TooComplex("terms in repeated uses of WITH queries", kRepeatedTermsMax);
  }
  return {};
}

Result<void> Binder::CountRelation() {
  if (++relations_ > kRelationsMax) return TooComplex("FROM items and windows", kRelationsMax);
  return {};
}

Result<void> Binder::CheckDepth() const {
  if (depth > kPlanDepthMax) return TooComplex("levels of nesting", kPlanDepthMax);
  return {};
}

std::string_view Binder::Keep(std::string name) { return names_.emplace_front(std::move(name)); }

Failure Locate(std::uint32_t position, Error error) {
  return position == Term::kNowhere ? Fail(std::move(error)) : At(position, std::move(error));
}

Result<void> CheckPlanSize(const Bound& bound, const Limits& limits) {
  PlanSize size;
  size.Add(bound.relation, 1);
  if (!bound.modification) return size.Check(limits.terms);
  for (const Term& term : bound.modification->returning) size.Add(term, 1, true);
  if (const std::optional<ConflictAction>& action = bound.modification->on_conflict) {
    if (action->condition) size.Add(*action->condition, 1, true);
    for (const ColumnValue& assignment : action->assignments) {
      if (assignment.value) size.Add(*assignment.value, 1, true);
    }
  }
  return size.Check(limits.terms);
}

Result<void> CheckPlanSize(const Term& term) {
  PlanSize size;
  size.Add(term, 1, true);
  return size.Check(sql::kTermsMax);  // It may be stored, so a lower setting must not refuse it.
}

}  // namespace winnow::pg::binding
