#include "sql/postgres/bind/grouping.h"

#include <algorithm>
#include <set>

#include "sql/postgres/tables/definition.h"

namespace winnow::pg::binding {
namespace {

// Rewrites terms over rows as terms over groups.
class Regrouper {
 public:
  Regrouper(const Scope& scope, plan::Group& group) : scope_(scope), group_(group) {}

  void AddKey(Term term, Slot slot) {
    if (grouped_.insert(slot).second) group_.keys.push_back(slot);
    const bool is_itself = term.kind == Term::Kind::kSlot && term.slot == slot;
    if (!is_itself && !IsConstant(term)) computed_.push_back({slot, std::move(term)});
  }

  // Of a set that is expanded before the rows are grouped.
  void AddInput(Slot slot) { set_slots_.insert(slot); }

  Result<void> Rewrite(Term& term) {
    for (const plan::Project::Column& key : computed_) {
      if (!IsSameTerm(key.term, term)) continue;
      term = scope_.binder.Read(key.slot);
      return {};
    }
    if (term.kind == Term::Kind::kSlot && !IsAvailable(term.slot)) {
      return RaiseAt(term.position, "42803",
                     "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate "
                     "function",
                     NameOfSlot(term.slot));
    }
    for (Term& argument : term.arguments) WINNOW_TRY(Rewrite(argument));
    if (term.query == nullptr) return {};
    const Term* ungrouped = nullptr;
    ForEachSlotTerm(*term.query, [&](const Term& read) {
      if (ungrouped == nullptr && !IsAvailable(read.slot)) ungrouped = &read;
    });
    if (ungrouped == nullptr) return {};
    return RaiseAt(ungrouped->position, "42803",
                   "subquery uses ungrouped column \"{}\" from outer query",
                   NameOfSlot(ungrouped->slot));
  }

 private:
  // A column of a table whose primary key is among the keys is carried along.
  bool IsAvailable(Slot slot) {
    const bool is_input =
        (slot >= scope_.first_slot && slot < scope_.end_of_from) || set_slots_.contains(slot);
    if (!is_input || grouped_.contains(slot)) return true;
    for (const Range& range : scope_.ranges) {
      if (range.table == nullptr || range.columns.empty() || slot < range.columns.front().slot ||
          slot > range.columns.back().slot) {
        continue;
      }
      const IndexDefinition* primary = range.table->primary_key();
      const auto is_grouped = [&](const IndexKey& key) {
        return key.column && grouped_.contains(range.columns[*key.column].slot);
      };
      if (primary == nullptr || !std::ranges::all_of(primary->keys, is_grouped)) return false;
      grouped_.insert(slot);
      group_.carried.push_back(slot);
      return true;
    }
    return false;
  }

  [[nodiscard]] std::string NameOfSlot(Slot slot) const {
    for (const Range& range : scope_.ranges) {
      const auto column = std::ranges::find(range.columns, slot, &NamedSlot::slot);
      if (column == range.columns.end()) continue;
      return fmt::format("{}.{}", range.name.empty() ? "unnamed_subquery" : range.name,
                         column->name);
    }
    return "?column?";
  }

  const Scope& scope_;
  plan::Group& group_;
  std::set<Slot> grouped_;
  std::set<Slot> set_slots_;
  std::vector<plan::Project::Column> computed_;
};

// Takes from the scope the sets that `keys` read, and those that they read in turn.
std::vector<PendingSet> TakeSetsOfKeys(Scope& scope, std::span<const Term> keys) {
  if (scope.sets.empty()) return {};
  std::set<Slot> read;
  const auto note = [&](const Term& term) { read.insert(term.slot); };
  for (const Term& key : keys) ForEachSlotTerm(key, note);
  std::vector<PendingSet> taken;
  for (auto set = scope.sets.end(); set != scope.sets.begin();) {
    --set;
    if (std::ranges::none_of(set->call.slots, [&](Slot slot) { return read.contains(slot); })) {
      continue;
    }
    ForEachSlotTerm(set->call.call, note);
    taken.push_back(std::move(*set));
    set = scope.sets.erase(set);
  }
  return taken;
}

// A key that names an output has been bound where these are allowed.
Result<void> CheckGroupKey(const Scope& scope, const Term& key) {
  for (const PendingCall& call : scope.aggregates) {
    if (const Term* read = FindRead(key, call.slot, call.slot + 1)) {
      return RaiseAt(read->position, "42803", "aggregate functions are not allowed in GROUP BY");
    }
  }
  for (const PendingWindow& window : scope.windows) {
    for (const PendingCall& call : window.calls) {
      if (const Term* read = FindRead(key, call.slot, call.slot + 1)) {
        return RaiseAt(read->position, "42P20", "window functions are not allowed in GROUP BY");
      }
    }
  }
  return {};
}

Result<void> RegroupWindow(Regrouper& regrouper, PendingWindow& window) {
  for (Term& key : window.partition) WINNOW_TRY(regrouper.Rewrite(key));
  for (SortTerm& key : window.order) WINNOW_TRY(regrouper.Rewrite(key.term));
  for (PendingCall& call : window.calls) {
    for (Term& argument : call.arguments) WINNOW_TRY(regrouper.Rewrite(argument));
    if (call.filter) WINNOW_TRY(regrouper.Rewrite(*call.filter));
  }
  return {};
}

}  // namespace

Result<void> PlanGroups(Scope& scope, Relation& relation, std::vector<Term> keys,
                        std::span<Term* const> dependents) {
  plan::Group group;
  Regrouper regrouper(scope, group);
  std::vector<PendingSet> sets = TakeSetsOfKeys(scope, keys);
  for (const PendingSet& set : sets) {
    WINNOW_TRY(CheckGroupKey(scope, set.call.call));
    for (const Slot slot : set.call.slots) regrouper.AddInput(slot);
  }
  PlanSets(std::move(sets), relation);

  Projection operands(scope.binder, scope.first_slot);
  for (Term& key : keys) {
    WINNOW_TRY(CheckGroupKey(scope, key));
    const Slot slot = operands.Add(key);
    regrouper.AddKey(std::move(key), slot);
  }
  for (PendingCall& call : scope.aggregates) group.aggregates.push_back(PlanCall(call, operands));
  operands.Finish(relation);

  for (Term* term : dependents) WINNOW_TRY(regrouper.Rewrite(*term));
  for (PendingSet& set : scope.sets) {
    for (Term& argument : set.call.call.arguments) WINNOW_TRY(regrouper.Rewrite(argument));
  }
  for (PendingWindow& window : scope.windows) WINNOW_TRY(RegroupWindow(regrouper, window));
  Stack(relation, std::move(group));
  return {};
}

plan::AggregateCall PlanCall(PendingCall& call, Projection& operands) {
  plan::AggregateCall planned = {
      .slot = call.slot, .aggregate = call.aggregate, .is_distinct = call.is_distinct};
  if (call.filter) planned.filter = operands.Add(std::move(*call.filter));
  // A row that the filter drops must not meet the errors of the operands.
  const auto add = [&](Term term) {
    if (!planned.filter || IsLeaf(term)) return operands.Add(std::move(term));
    const SqlType type = term.type;
    Term passes = {Term::Kind::kSlot, kBoolType, *planned.filter};
    return operands.AddLater(Compound(Term::Kind::kCase, type,
                                      ListOf(std::move(passes), std::move(term), Constant(type))));
  };
  for (Term& argument : call.arguments) planned.arguments.push_back(add(std::move(argument)));
  for (SortTerm& key : call.order) {
    planned.order.push_back({add(std::move(key.term)), key.is_descending, key.nulls_first});
  }
  return planned;
}

void PlanSets(std::vector<PendingSet> sets, Relation& relation) {
  std::ranges::stable_sort(sets, {}, &PendingSet::nesting);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (i == 0 || sets[i].nesting != sets[i - 1].nesting) Stack(relation, plan::Expand{});
    std::get<plan::Expand>(relation.step).calls.push_back(std::move(sets[i].call));
  }
}

}  // namespace winnow::pg::binding
