#include "sql/postgres/run/planner.h"

#include <utility>

#include "sql/postgres/run/lowering.h"
#include "sql/postgres/run/stages.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::run {
namespace {

// A definition is computed wherever it is read, so a long chain of them could multiply the work.
constexpr std::size_t kAbsorbedProjectsMax = 4;

bool ColumnVaries(const plan::Project::Column& column) { return Varies(column.term); }

// Does whatever is left of the request.
Result<OwnedOperator> Complete(const SharedScope& scope, OwnedOperator rows, Request request) {
  WINNOW_ASSIGN(rows, Filtered(scope, std::move(rows), std::move(request.conditions)));
  const auto is_ready = [&](Slot slot) { return HasSlot(rows->layout(), slot); };
  if (!request.order.empty()) {
    std::vector<Slot> kept;
    for (const plan::SortKey& key : request.order) AddSlot(kept, key.slot);
    OfferReads(*scope, request.slots, [&](Slot slot) {
      if (is_ready(slot)) AddSlot(kept, slot);
      return HasSlot(kept, slot);
    });
    WINNOW_ASSIGN(rows, Computed(scope, std::move(rows), std::move(kept)));
    rows = Sorted(scope, std::move(rows), std::move(request.order), request.limit);
  } else if (request.limit && !std::ranges::all_of(request.slots, is_ready)) {
    rows = Limited(scope, std::move(rows), 0, request.limit, false);
  }
  return Computed(scope, std::move(rows), std::move(request.slots));
}

Result<std::optional<std::uint64_t>> CountOf(Scope& scope, const std::optional<Term>& term,
                                             const char* state, std::string_view clause) {
  if (!term) return std::nullopt;
  WINNOW_ASSIGN(const Value count, Lowerer(scope).Evaluate(*term));
  if (count.is_null()) return std::nullopt;
  if (count.integer() < 0) return Raise(state, "{} must not be negative", clause);
  return count.integer();
}

Result<OwnedOperator> OpenLimit(const SharedScope& scope, const Relation& relation,
                                Request& request) {
  const auto& step = std::get<plan::Limit>(relation.step);
  WINNOW_ASSIGN(const auto offset, CountOf(*scope, step.offset, "2201X", "OFFSET"));
  WINNOW_ASSIGN(auto count, CountOf(*scope, step.count, "2201W", "LIMIT"));
  Request inner;
  if (request.is_plain()) {
    inner.slots = request.slots;
    inner.is_cursor = request.is_cursor;
    if (request.limit) count = std::min(*request.limit, count.value_or(*request.limit));
  } else {
    inner.slots = PassedSlots(*scope, relation, request);
  }
  if (count) inner.limit = *count == 0 ? 0 : *count + offset.value_or(0);
  WINNOW_ASSIGN(OwnedOperator rows, OpenRows(scope, relation.inputs[0], std::move(inner)));
  return Limited(scope, std::move(rows), offset.value_or(0), count, true);
}

Result<OwnedOperator> OpenDistinct(const SharedScope& scope, const Relation& relation,
                                   Request& request) {
  const auto& step = std::get<plan::Distinct>(relation.step);
  Request inner{PassedSlots(*scope, relation, request, step.keys)};
  if (request.order.empty()) inner.expected = request.limit ? request.limit : request.expected;
  WINNOW_ASSIGN(OwnedOperator rows, OpenRows(scope, relation.inputs[0], std::move(inner)));
  return WithoutRepeats(scope, std::move(rows), step.keys);
}

// One that was not absorbed. What varies is computed even if nothing reads it.
Result<OwnedOperator> OpenProject(const SharedScope& scope, const Relation& relation,
                                  Request& request) {
  const Relation& input = relation.inputs[0];
  std::vector<Slot> layout = PassedSlots(*scope, relation, request);
  Request inner{layout};
  if (request.is_plain()) inner.limit = request.limit;
  std::vector<const Term*> terms;
  const auto& columns = std::get<plan::Project>(relation.step).columns;
  std::vector<Slot> own;
  own.reserve(columns.size());
  for (const auto& column : columns) own.push_back(column.slot);
  const std::vector<Slot> computed = WantedSlots(*scope, own, request);
  for (const auto& column : columns) {
    if (!HasSlot(computed, column.slot) || !CallsRank(column.term) || ColumnVaries(column))
      continue;
    scope->Define(column.slot, column.term);  // See IsRankSlot().
    layout.push_back(column.slot);
    inner.slots.push_back(column.slot);
  }
  for (const auto& column : columns) {
    if (HasSlot(layout, column.slot)) continue;
    if (!HasSlot(computed, column.slot) && !ColumnVaries(column)) continue;
    layout.push_back(column.slot);
    terms.push_back(&column.term);
    for (const Slot slot : FreeSlots(column.term)) AddSlot(inner.slots, slot);
  }
  const std::optional<std::uint64_t> limit = inner.limit;
  WINNOW_ASSIGN(OwnedOperator rows, OpenRows(scope, input, std::move(inner)));
  if (limit) rows = Limited(scope, std::move(rows), 0, limit, false);
  return Extended(scope, std::move(rows), std::move(layout), terms);
}

Result<OwnedOperator> OpenStep(const SharedScope& scope, const Relation& relation,
                               Request& request) {
  const plan::Step& step = relation.step;
  const auto* join = std::get_if<plan::Join>(&step);
  const auto open = std::holds_alternative<plan::Scan>(step)           ? OpenScan
                    : std::holds_alternative<plan::Limit>(step)        ? OpenLimit
                    : std::holds_alternative<plan::Values>(step)       ? OpenValues
                    : std::holds_alternative<plan::VirtualScan>(step)  ? OpenVirtualScan
                    : std::holds_alternative<plan::Expand>(step)       ? OpenExpand
                    : std::holds_alternative<plan::Project>(step)      ? OpenProject
                    : std::holds_alternative<plan::Group>(step)        ? OpenGroup
                    : std::holds_alternative<plan::Window>(step)       ? OpenWindow
                    : std::holds_alternative<plan::Distinct>(step)     ? OpenDistinct
                    : std::holds_alternative<plan::SetOperation>(step) ? OpenSetOperation
                    : join == nullptr                                  ? OpenWorkTable
                    : join->is_lateral                                 ? OpenLateralJoin
                                                                       : OpenJoin;
  return open(scope, relation, request);
}

// A condition that varies is tested last, once for each row that has passed the others.
Result<OwnedOperator> OpenWithVarying(const SharedScope& scope, const Relation& base,
                                      Request request) {
  Request inner{.order = std::exchange(request.order, {}),
                .expected = request.limit ? request.limit : request.expected};
  std::erase_if(request.conditions, [&](const Term* condition) {
    if (Varies(*condition)) return false;
    inner.conditions.push_back(condition);
    return true;
  });
  OfferReads(*scope, SlotsRead(request), [&](Slot slot) {
    if (!Yields(base, slot) && !IsRankSlot(*scope, slot)) return false;
    AddSlot(inner.slots, slot);
    return true;
  });
  WINNOW_ASSIGN(OwnedOperator rows, OpenStep(scope, base, inner));
  WINNOW_ASSIGN(rows, Complete(scope, std::move(rows), std::move(inner)));
  return Complete(scope, std::move(rows), std::move(request));
}

}  // namespace

const Relation& Absorb(Scope& scope, const Relation& relation, Request& request) {
  std::size_t projects = 0;
  for (const Relation* top = &relation;; top = top->inputs.data()) {
    if (const auto* filter = std::get_if<plan::Filter>(&top->step)) {
      Conditions conjuncts;
      AddConjuncts(filter->condition, conjuncts);
      request.conditions.insert(request.conditions.begin(), conjuncts.begin(), conjuncts.end());
    } else if (const auto* sort = std::get_if<plan::Sort>(&top->step)) {
      if (request.order.empty()) request.order = sort->keys;
    } else if (const auto* project = std::get_if<plan::Project>(&top->step)) {
      const auto computes = [](const auto& column) { return !column.term.arguments.empty(); };
      if (std::ranges::any_of(project->columns, computes)) ++projects;
      if (projects > kAbsorbedProjectsMax || std::ranges::any_of(project->columns, ColumnVaries)) {
        return *top;
      }
      for (const auto& column : project->columns) scope.Define(column.slot, column.term);
    } else {
      return *top;
    }
  }
}

std::vector<Slot> SlotsRead(const Request& request) {
  std::vector<Slot> slots = request.slots;
  for (const plan::SortKey& key : request.order) AddSlot(slots, key.slot);
  for (const Term* condition : request.conditions) {
    for (const Slot slot : FreeSlots(*condition)) AddSlot(slots, slot);
  }
  return slots;
}

std::vector<Slot> PassedSlots(const Scope& scope, const Relation& relation, const Request& request,
                              std::vector<Slot> slots) {
  const Relation& input = relation.inputs[0];
  OfferReads(scope, SlotsRead(request), [&](Slot slot) {
    if (HasSlot(slots, slot)) return true;
    if (Yields(relation, slot)) {
      if (Yields(input, slot)) slots.push_back(slot);
      return true;
    }
    if (!IsRankSlot(scope, slot)) return false;
    if (!LiesWithin(scope, std::span(&slot, 1), relation, input)) return false;
    slots.push_back(slot);
    return true;
  });
  return slots;
}

std::vector<Slot> WantedSlots(const Scope& scope, std::span<const Slot> slots,
                              const Request& request) {
  std::vector<Slot> wanted;
  OfferReads(scope, SlotsRead(request), [&](Slot slot) {
    if (!HasSlot(slots, slot)) return false;
    AddSlot(wanted, slot);
    return true;
  });
  return wanted;
}

Result<OwnedOperator> OpenRows(const SharedScope& scope, const Relation& relation,
                               Request request) {
  WINNOW_TRY(scope->execution().queries().stop.Check());
  const Relation& base = Absorb(*scope, relation, request);
  if (std::ranges::any_of(request.conditions, [](const Term* of) { return Varies(*of); })) {
    return OpenWithVarying(scope, base, std::move(request));
  }
  WINNOW_ASSIGN(OwnedOperator rows, OpenStep(scope, base, request));
  return Complete(scope, std::move(rows), std::move(request));
}

}  // namespace winnow::pg::run
