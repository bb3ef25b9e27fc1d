#include "sql/postgres/bind/common_tables.h"

#include <algorithm>

#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

Result<Selection> ReadWorkTable(Binder& binder, CommonTableState& table, std::uint32_t position) {
  const std::string& name = table.syntax->name.name;
  if (table.phase == CommonTableState::Phase::kWhole) {
    return RaiseAt(table.syntax->name.begin, "42P19",
                   "recursive query \"{}\" does not have the form non-recursive-term UNION [ALL] "
                   "recursive-term",
                   name);
  }
  const std::string_view fault = table.phase == CommonTableState::Phase::kFirstTerm
                                     ? "within its non-recursive term"
                                 : binder.subqueries != table.subqueries ? "within a subquery"
                                 : table.is_read                         ? "more than once"
                                                                         : "";
  if (!fault.empty()) {
    return RaiseAt(position, "42P19", "recursive reference to query \"{}\" must not appear {}",
                   name, fault);
  }
  table.is_read = true;
  Selection selection = {.first_slot = binder.next_slot()};
  plan::WorkTable step = {table.work_table};
  for (const Output& output : *table.first_outputs) {
    step.slots.push_back(binder.NewSlot(IsUnknown(output.term) ? kTextType : output.term.type));
    selection.outputs.push_back({output.name, binder.Read(step.slots.back())});
  }
  selection.relation.step = std::move(step);
  return selection;
}

Result<Selection> BindCommonQuery(Binder& binder, CommonTableState& table, std::uint32_t position) {
  const bool is_repeat = table.uses++ > 0;
  const Override repeats(binder.repeats, binder.repeats + (is_repeat ? 1 : 0));
  const Override phase(table.phase, CommonTableState::Phase::kWhole);
  table.subqueries = binder.subqueries;
  Scope home(binder);
  home.outer = table.outer;
  home.common_tables = table.sees;
  const std::size_t volatile_calls = binder.volatile_calls;
  WINNOW_ASSIGN(Selection selection,
                BindSelect(home, *table.syntax->query, table.may_recurse ? &table : nullptr));
  if (is_repeat && binder.volatile_calls != volatile_calls) {
    return Locate(position,
                  Unsupported("a second use of a WITH query that calls a volatile function"));
  }
  if (binder.volatile_calls != volatile_calls) binder.volatile_uses.push_back(table.number);
  WINNOW_TRY(Materialize(binder, selection));
  // Nothing moves through a limit, so the query around it cannot change how it is searched.
  if (table.syntax->is_materialized.value_or(false) &&
      !std::holds_alternative<plan::Limit>(selection.relation.step)) {
    Stack(selection.relation, plan::Limit{});
  }
  return selection;
}

}  // namespace

Result<void> CommonTables::Declare(const With& with) {
  states_.reserve(with.tables.size());
  for (const CommonTable& table : with.tables) {
    for (const CommonTableState& other : states_) {
      if (other.syntax->name.name != table.name.name) continue;
      return RaiseAt(table.name.begin, "42712", "WITH query name \"{}\" specified more than once",
                     table.name.name);
    }
    WINNOW_TRY(scope_.binder.CountRelation());
    states_.push_back({&table, scope_.outer, scope_.common_tables, scope_.common_tables,
                       with.is_recursive, scope_.binder.common_tables++});
    scope_.common_tables = &states_.back();
  }
  if (with.is_recursive) {
    for (CommonTableState& state : states_) state.sees = scope_.common_tables;
  }
  return {};
}

Result<void> CommonTables::CheckUnused() {
  // From the last, whose query may use the others.
  for (auto state = states_.rbegin(); state != states_.rend(); ++state) {
    if (state->uses > 0) continue;
    WINNOW_TRY(UseCommonTable(scope_.binder, *state, state->syntax->name.begin));
  }
  return {};
}

Result<void> RepeatedPart::Check() const {
  const auto is_outer = [&](std::size_t number) { return number < tables_; };
  if (std::ranges::none_of(std::span(binder_.volatile_uses).subspan(uses_), is_outer)) return {};
  return Unsupported(
      "a WITH query that calls a volatile function, in a correlated subquery, a lateral item or a "
      "recursive term");
}

CommonTableState* FindCommonTable(const Scope& scope, std::string_view name) {
  CommonTableState* table = scope.common_tables;
  while (table != nullptr && table->syntax->name.name != name) table = table->previous;
  return table;
}

Result<Selection> UseCommonTable(Binder& binder, CommonTableState& table, std::uint32_t position) {
  WINNOW_ASSIGN(Selection selection, table.phase == CommonTableState::Phase::kIdle
                                         ? BindCommonQuery(binder, table, position)
                                         : ReadWorkTable(binder, table, position));
  const std::vector<std::string>& names = table.syntax->columns;
  if (names.size() > selection.outputs.size()) {
    return RaiseAt(table.syntax->name.begin, "42P10",
                   "WITH query \"{}\" has {} columns available but {} columns specified",
                   table.syntax->name.name, selection.outputs.size(), names.size());
  }
  for (std::size_t i = 0; i < names.size(); ++i) selection.outputs[i].name = names[i];
  return selection;
}

Result<void> CheckAggregatesOfRecursion(const Relation& rows) {
  if (std::holds_alternative<plan::WorkTable>(rows.step)) {
    return Raise("42P19",
                 "aggregate functions are not allowed in a recursive query's recursive term");
  }
  if (std::holds_alternative<plan::Filter>(rows.step) ||
      std::holds_alternative<plan::Join>(rows.step)) {
    for (const Relation& input : rows.inputs) WINNOW_TRY(CheckAggregatesOfRecursion(input));
  }
  return {};
}

}  // namespace winnow::pg::binding
