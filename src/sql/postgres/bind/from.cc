#include "sql/postgres/bind/from.h"

#include <algorithm>
#include <array>

#include "sql/postgres/bind/calls.h"
#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/common_tables.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/select.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/tables/definitions.h"

namespace winnow::pg::binding {
namespace {

Result<Relation> BindFromItem(Scope& scope, const FromItem& item);

Result<Relation> AddSelection(Scope& scope, const FromItem& item, std::string_view name,
                              Selection selection) {
  Range range = {.name = name};
  WINNOW_ASSIGN(range.columns, Materialize(scope.binder, selection));
  WINNOW_TRY(scope.AddRange(std::move(range), item.column_aliases));
  return std::move(selection.relation);
}

Result<Relation> BindNamedItem(Scope& scope, const FromItem& item) {
  Binder& binder = scope.binder;
  const QualifiedName& name = item.table;
  const std::string& shown = item.alias.empty() ? name.name : item.alias;
  if (CommonTableState* common =
          name.schema.empty() ? FindCommonTable(scope, name.name) : nullptr) {
    WINNOW_ASSIGN(Selection selection, UseCommonTable(binder, *common, name.begin));
    return AddSelection(scope, item, shown, std::move(selection));
  }
  const Slot first = binder.next_slot();
  if (const VirtualTable* table = FindVirtualTable(name.schema, name.name)) {
    Range range = {.name = shown, .schema = item.alias.empty() ? table->schema : ""};
    range.columns.reserve(table->columns.size());
    for (const VirtualColumn& column : table->columns) {
      const auto number = static_cast<std::int16_t>(range.columns.size() + 1);
      range.columns.push_back({column.name, binder.NewSlot(column.type, {table->oid, number})});
    }
    WINNOW_TRY(scope.AddRange(std::move(range), item.column_aliases));
    return Relation{plan::VirtualScan{table, first}};
  }
  Result<SharedDefinition> found = OpenTable(binder, name);
  if (!found && (name.schema == "pg_catalog" || name.schema == "information_schema" ||
                 (name.schema.empty() && name.name.starts_with("pg_")))) {
    return At(name.begin, Unsupported("the catalog " + name.name).value());
  }
  WINNOW_ASSIGN(SharedDefinition table, std::move(found));
  binder.NewSlots(*table);
  WINNOW_TRY(scope.AddRange(RangeOfTable(*table, item.alias, first), item.column_aliases));
  return Relation{plan::Scan{std::move(table), first, {}, item.alias}};
}

Result<Relation> BindQueryItem(Scope& scope, const FromItem& item) {
  if (item.is_lateral) ++scope.binder.lateral_items;
  const Override hidden(scope.first_visible, item.is_lateral ? 0 : scope.ranges.size());
  WINNOW_ASSIGN(Selection selection, BindFromSelect(scope, *item.query));
  return AddSelection(scope, item, item.alias, std::move(selection));
}

// unnest(a, b) stands for a call with each.
Result<std::vector<Term>> BindItemCalls(Scope& scope, const Node& node) {
  const Override within(scope.clause, Clause{"functions in FROM"});
  if (node.kind != NodeKind::kCall) return BindTerms(scope, {&node, 1});
  if (node.text != "unnest" || node.children.size() < 2 || node.clauses != nullptr) {
    WINNOW_ASSIGN(Term call, BindCallOrSet(scope, node));
    return ListOf(std::move(call));
  }
  WINNOW_ASSIGN(std::vector<Term> calls, BindTerms(scope, node.children));
  for (Term& term : calls) {
    WINNOW_ASSIGN(term,
                  InvokeFunction(scope.binder, node.text, ListOf(std::move(term)), node.position));
  }
  return calls;
}

Result<Relation> BindFunctionItem(Scope& scope, const FromItem& item) {
  Binder& binder = scope.binder;
  if (!item.column_types.empty())
    return Locate(item.begin, Unsupported("a column definition list"));
  ++binder.lateral_items;
  scope.end_of_from = binder.next_slot();
  WINNOW_ASSIGN(std::vector<Term> calls, BindItemCalls(scope, item.function));
  const std::string_view called = ColumnNameOf(binder, item.function);
  Range range = {.name = item.alias.empty() ? called : std::string_view(item.alias)};

  Relation relation;
  plan::Expand expand;
  if (!ReturnsSet(calls[0])) {
    WINNOW_TRY(Settle(binder, calls[0]));
    range.columns.push_back({range.name, binder.NewSlot(calls[0].type)});
    relation.step = plan::Values{{range.columns[0].slot}, 1, std::exchange(calls, {})};
  }
  for (Term& call : calls) {
    const std::span<const RoutineColumn> named = call.routine->columns;
    expand.calls.push_back(ExpansionOf(binder, std::move(call)));
    const std::vector<Slot>& slots = expand.calls.back().slots;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const std::string_view fallback = calls.size() == 1 ? range.name : called;
      range.columns.push_back({named.empty() ? fallback : named[i].name, slots[i]});
    }
  }
  range.is_scalar = range.columns.size() == 1 && !item.has_ordinality;
  if (item.has_ordinality) {
    expand.ordinality = binder.NewSlot(kInt8Type);
    range.columns.push_back({"ordinality", *expand.ordinality});
  }
  if (!expand.calls.empty()) {
    Stack(relation, std::move(expand));
  } else if (expand.ordinality) {
    auto& values = std::get<plan::Values>(relation.step);
    values.slots.push_back(*expand.ordinality);
    values.cells.push_back(Constant(kInt8Type, Value::Int(1)));
  }
  WINNOW_TRY(scope.AddRange(std::move(range), item.column_aliases));
  return relation;
}

Failure BadLateralRead(const Scope& scope, const Term& read) {
  const auto range = std::ranges::find_if(scope.ranges, [&](const Range& each) {
    return std::ranges::find(each.columns, read.slot, &NamedSlot::slot) != each.columns.end();
  });
  return RaiseAt(read.position, "42P10", "invalid reference to FROM-clause entry for table \"{}\"",
                 range == scope.ranges.end() ? "" : range->name);
}

// Finds whether the join is lateral. The slots of its left side begin at `left_first`.
Result<Relation> BindRightSide(Scope& scope, const FromItem& item, Slot left_first,
                               plan::Join& join) {
  const Slot left_end = scope.binder.next_slot();
  const std::size_t lateral_items = scope.binder.lateral_items;
  const RepeatedPart part(scope.binder);
  WINNOW_ASSIGN(Relation right, BindFromItem(scope, item));
  if (scope.binder.lateral_items == lateral_items) return right;
  const Term* read = FindRead(right, left_first, left_end);
  join.is_lateral = read != nullptr;
  if (join.is_lateral && join.kind > plan::Join::Kind::kLeft) {
    return BadLateralRead(scope, *read);
  }
  if (join.is_lateral) WINNOW_TRY(part.Check());
  return right;
}

// Takes the column out of `columns`.
Result<Slot> TakeJoinColumn(std::vector<NamedSlot>& columns, std::string_view name,
                            std::string_view side) {
  const auto count = std::ranges::count(columns, name, &NamedSlot::name);
  if (count == 0) {
    return Raise("42703", "column \"{}\" specified in USING clause does not exist in {} table",
                 name, side);
  }
  if (count > 1) {
    return Raise("42702", "common column name \"{}\" appears more than once in {} table", name,
                 side);
  }
  const auto found = std::ranges::find(columns, name, &NamedSlot::name);
  if (!found->fields.empty()) return RecordAsValue(Term::kNowhere);
  const Slot slot = found->slot;
  columns.erase(found);
  return slot;
}

// Sets the condition of a NATURAL join or one with USING, and gives its columns: the common ones,
// which `merged` computes, and then the others of each side.
Result<std::vector<NamedSlot>> JoinUsing(Binder& binder, const FromItem& item,
                                         std::vector<NamedSlot> left, std::vector<NamedSlot> right,
                                         plan::Join& join, Projection& merged) {
  std::vector<std::string_view> names(item.using_columns.begin(), item.using_columns.end());
  for (const NamedSlot& column : left) {
    if (item.is_natural && std::ranges::find(right, column.name, &NamedSlot::name) != right.end()) {
      names.push_back(column.name);
    }
  }
  std::vector<NamedSlot> columns;
  std::vector<Term> tests;
  for (const std::string_view name : names) {
    if (std::ranges::find(columns, name, &NamedSlot::name) != columns.end()) {
      return Raise("42701", "column name \"{}\" appears more than once in USING clause", name);
    }
    WINNOW_ASSIGN(const Slot from_left, TakeJoinColumn(left, name, "left"));
    WINNOW_ASSIGN(const Slot from_right, TakeJoinColumn(right, name, "right"));
    std::vector<Term> sides = ListOf(binder.Read(from_left), binder.Read(from_right));
    Result<Term> test = InvokeOperator(binder, "=", sides, Term::kNowhere);
    WINNOW_ASSIGN(const SqlType type, Unify(binder, sides, "JOIN/USING"));
    if (!test) return Fail(std::move(test.error()));
    tests.push_back(std::move(*test));
    Term value = join.kind == plan::Join::Kind::kFull
                     ? Compound(Term::Kind::kCoalesce, type, std::move(sides))
                     : std::move(sides[join.kind == plan::Join::Kind::kRight ? 1 : 0]);
    WINNOW_TRY(Convert(binder, value, type, CastContext::kExplicit));
    columns.push_back({name, merged.Add(std::move(value))});
  }
  if (!tests.empty()) join.condition = Connect(Term::Kind::kAnd, std::move(tests));
  columns.insert(columns.end(), left.begin(), left.end());
  columns.insert(columns.end(), right.begin(), right.end());
  return columns;
}

Result<Relation> BindJoinItem(Scope& scope, const FromItem& item) {
  using Kind = plan::Join::Kind;
  constexpr std::array kKinds = {Kind::kInner, Kind::kLeft, Kind::kRight, Kind::kFull,
                                 Kind::kInner};
  Binder& binder = scope.binder;
  plan::Join join = {kKinds[static_cast<std::size_t>(item.join)]};
  const Slot first_slot = binder.next_slot();
  const std::size_t begin = scope.ranges.size();
  WINNOW_ASSIGN(Relation left, BindFromItem(scope, item.sides[0]));
  const std::size_t middle = scope.ranges.size();
  WINNOW_ASSIGN(Relation right, BindRightSide(scope, item.sides[1], first_slot, join));
  const std::size_t end = scope.ranges.size();

  Range range = {.name = item.alias};
  Projection merged(binder, first_slot);
  const bool merges = item.is_natural || !item.using_columns.empty();
  if (merges) {
    WINNOW_ASSIGN(range.columns, JoinUsing(binder, item, scope.ShownColumns(begin, middle),
                                           scope.ShownColumns(middle, end), join, merged));
  } else if (!item.alias.empty()) {
    range.columns = scope.ShownColumns(begin, end);
  }
  if (item.on) {
    const Override hidden(scope.first_visible, begin);
    scope.end_of_from = binder.next_slot();
    WINNOW_ASSIGN(join.condition, BindCondition(scope, {"JOIN conditions"}, *item.on, "JOIN/ON"));
  }
  if (merges || !item.alias.empty()) {
    for (Range& inner : std::span(scope.ranges).subspan(begin)) {
      inner.shows_columns = false;
      if (!item.alias.empty()) inner.name = {};
    }
    WINNOW_TRY(scope.AddRange(std::move(range), item.column_aliases));
  }
  Relation relation = {std::move(join), ListOf(std::move(left), std::move(right))};
  merged.Finish(relation);
  return relation;
}

Result<Relation> BindFromItem(Scope& scope, const FromItem& item) {
  const Override depth(scope.binder.depth, scope.binder.depth + 1);
  WINNOW_TRY(scope.binder.CheckDepth());
  if (item.kind == FromItem::Kind::kJoin) return BindJoinItem(scope, item);
  WINNOW_TRY(scope.binder.CountRelation());
  if (item.kind == FromItem::Kind::kTable) return BindNamedItem(scope, item);
  return item.kind == FromItem::Kind::kQuery ? BindQueryItem(scope, item)
                                             : BindFunctionItem(scope, item);
}

}  // namespace

Result<Relation> BindFrom(Scope& scope, std::span<const FromItem> items,
                          std::optional<Relation> target) {
  const Slot end_of_target = scope.binder.next_slot();
  std::optional<Relation> joined = std::move(target);
  for (const FromItem& item : items) {
    plan::Join join;
    WINNOW_ASSIGN(Relation right, BindRightSide(scope, item, scope.first_slot, join));
    if (const Term* read =
            join.is_lateral ? FindRead(right, scope.first_slot, end_of_target) : nullptr) {
      return BadLateralRead(scope, *read);
    }
    if (joined) right = {std::move(join), ListOf(std::move(*joined), std::move(right))};
    joined = std::move(right);
  }
  scope.end_of_from = scope.binder.next_slot();
  return joined ? std::move(*joined) : Relation();
}

Result<void> BindWhere(Scope& scope, const std::optional<Node>& where, Relation& relation) {
  if (!where) return {};
  WINNOW_ASSIGN(Term condition, BindCondition(scope, {"WHERE"}, *where));
  if (std::holds_alternative<plan::Join>(relation.step)) {
    Projection ranks(scope.binder, scope.first_slot);
    ranks.SeparateRanks(condition);
    ranks.Finish(relation);
  }
  Stack(relation, plan::Filter{std::move(condition)});
  return {};
}

Result<SharedDefinition> OpenTable(Binder& binder, const QualifiedName& name) {
  WINNOW_ASSIGN(SharedDefinition table,
                Located(name.begin, GetDefinition(binder.context, name.schema, name.name)));
  // Its first mention decides, should another session alter it meanwhile.
  for (const SharedDefinition& listed : binder.bound.tables) {
    if (listed->stored_name() == table->stored_name()) return listed;
  }
  return binder.bound.tables.emplace_back(std::move(table));
}

}  // namespace winnow::pg::binding
