#include "sql/postgres/bind/select.h"

#include <algorithm>
#include <array>

#include "sql/postgres/bind/calls.h"
#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/common_tables.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/from.h"
#include "sql/postgres/bind/grouping.h"
#include "sql/postgres/bind/set_operations.h"
#include "sql/postgres/bind/targets.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/bind/windows.h"

namespace winnow::pg::binding {
namespace {

Failure TooManyOutputs() {
  return Raise("54011", "target lists can have at most {} entries", kOutputsMax);
}

Result<std::optional<Term>> BindCount(Scope& scope, const std::optional<Node>& node,
                                      std::string_view clause) {
  if (!node) return std::nullopt;
  WINNOW_ASSIGN(Term term, BindIn(scope, {clause}, *node));
  WINNOW_TRY(Require(scope.binder, term, kInt8Type, clause));
  if (const Term* read = FindRead(term, scope.first_slot, scope.end_of_from)) {
    return RaiseAt(read->position, "42P10", "argument of {} must not contain variables", clause);
  }
  return term;
}

// Everything after the targets are known and the rows are ready for them.
Result<Selection> FinishSelection(Scope& scope, const Select& select, Targets& targets,
                                  Relation relation) {
  plan::Limit limit;
  WINNOW_ASSIGN(limit.offset, BindCount(scope, select.offset, "OFFSET"));
  WINNOW_ASSIGN(limit.count, BindCount(scope, select.limit, "LIMIT"));
  std::vector<Output> outputs = targets.Plan(relation);
  if (limit.count || limit.offset) Stack(relation, std::move(limit));
  return Selection{std::move(relation), std::move(outputs), scope.first_slot};
}

Result<void> CheckLocking(const Scope& scope, const Select& select, bool is_grouped) {
  if (select.locking.empty()) return {};
  constexpr std::array<std::string_view, 4> kStrengths = {"KEY SHARE", "SHARE", "NO KEY UPDATE",
                                                          "UPDATE"};
  const std::string_view obstacle = select.kind == Select::Kind::kValues ? "VALUES"
                                    : select.kind != Select::Kind::kSelect
                                        ? "UNION/INTERSECT/EXCEPT"
                                    : select.is_distinct     ? "DISTINCT clause"
                                    : select.has_group_by    ? "GROUP BY clause"
                                    : is_grouped             ? "aggregate functions"
                                    : !scope.windows.empty() ? "window functions"
                                                             : "";
  scope.binder.bound.locks_rows = true;
  if (obstacle.empty()) return {};
  return Raise("0A000", "FOR {} is not allowed with {}",
               kStrengths[static_cast<std::size_t>(select.locking[0].strength)], obstacle);
}

Result<Selection> BindSimpleSelect(Scope& scope, const Select& select) {
  WINNOW_ASSIGN(Relation relation, BindFrom(scope, select.from));
  scope.named_windows = select.windows;
  WINNOW_ASSIGN(std::vector<Output> outputs, BindOutputs(scope, select.items));
  WINNOW_TRY(BindWhere(scope, select.where, relation));
  std::optional<Term> having;
  if (select.having) {
    const Clause clause = {"HAVING", Clause::kAggregates | Clause::kSubqueries};
    WINNOW_ASSIGN(having, BindCondition(scope, clause, *select.having));
  }
  Targets targets(scope, std::move(outputs));
  WINNOW_TRY(targets.BindOrder(select.order_by));
  WINNOW_ASSIGN(std::vector<Term> keys, targets.BindGroupKeys(select.group_by));
  if (select.is_distinct) WINNOW_TRY(targets.BindDistinct(select.distinct_on));
  WINNOW_TRY(CheckNamedWindows(scope));

  const bool is_grouped = select.has_group_by || having || !scope.aggregates.empty();
  WINNOW_TRY(CheckLocking(scope, select, is_grouped));
  if (is_grouped) {
    if (!scope.aggregates.empty()) WINNOW_TRY(CheckAggregatesOfRecursion(relation));
    std::vector<Term*> dependents = targets.terms();
    if (having) dependents.push_back(&*having);
    WINNOW_TRY(PlanGroups(scope, relation, std::move(keys), dependents));
    if (having) Stack(relation, plan::Filter{std::move(*having)});
  }
  PlanWindows(scope, relation);
  PlanSets(std::move(scope.sets), relation);
  return FinishSelection(scope, select, targets, std::move(relation));
}

Result<Selection> BindValues(Scope& scope, const Select& select) {
  Binder& binder = scope.binder;
  const std::size_t width = select.rows[0].size();
  if (width > kOutputsMax) return TooManyOutputs();
  plan::Values values = {.rows = select.rows.size()};
  values.cells.reserve(values.rows * width);
  for (const std::vector<Node>& row : select.rows) {
    for (const Node& node : row) {
      WINNOW_ASSIGN(Term cell, BindIn(scope, {"VALUES"}, node));
      values.cells.push_back(std::move(cell));
    }
  }
  Selection selection;
  std::vector<Term*> column(values.rows);
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t row = 0; row < values.rows; ++row)
      column[row] = &values.cells[row * width + i];
    WINNOW_ASSIGN(const SqlType type, Unify(binder, column, "VALUES"));
    values.slots.push_back(binder.NewSlot(type));
    selection.outputs.push_back(
        {binder.Keep(fmt::format("column{}", i + 1)), binder.Read(values.slots.back())});
  }
  selection.relation.step = std::move(values);
  return selection;
}

// The ORDER BY and LIMIT of VALUES or of a set operation, whose outputs are slots.
Result<Selection> OrderResult(Scope& scope, const Select& select, Selection body) {
  WINNOW_TRY(CheckLocking(scope, select, false));
  Range range;
  for (const Output& output : body.outputs)
    range.columns.push_back({output.name, output.term.slot});
  WINNOW_TRY(scope.AddRange(std::move(range)));
  scope.end_of_from = scope.binder.next_slot();
  scope.clause = {"ORDER BY"};
  Targets targets(scope, std::move(body.outputs));
  WINNOW_TRY(targets.BindOrder(select.order_by));
  if (const Term* hidden = targets.first_hidden();
      hidden != nullptr && select.kind != Select::Kind::kValues) {
    return RaiseAt(hidden->position, "0A000", "invalid UNION/INTERSECT/EXCEPT ORDER BY clause");
  }
  return FinishSelection(scope, select, targets, std::move(body.relation));
}

Result<Selection> BindBody(Scope& scope, const Select& select, CommonTableState* recursive) {
  if (select.kind == Select::Kind::kSelect) return BindSimpleSelect(scope, select);
  WINNOW_ASSIGN(Selection body, select.kind == Select::Kind::kValues
                                    ? BindValues(scope, select)
                                    : BindSetOperation(scope, select, recursive));
  return OrderResult(scope, select, std::move(body));
}

Result<Selection> BindLevel(Scope& around, const Select& select, CommonTableState* recursive,
                            bool gives_records) {
  Binder& binder = around.binder;
  const Override depth(binder.depth, binder.depth + 1);
  WINNOW_TRY(binder.CheckDepth());
  WINNOW_TRY(binder.CountTerms(1));
  Scope scope = Scope::Within(around);
  scope.gives_records = gives_records;
  CommonTables common_tables(scope);
  WINNOW_TRY(common_tables.Declare(select.with));
  WINNOW_ASSIGN(Selection selection, BindBody(scope, select, recursive));
  WINNOW_TRY(common_tables.CheckUnused());
  return selection;
}

Result<Output> BindOutput(Scope& scope, const SelectItem& item) {
  Output output;
  if (scope.gives_records && item.value.kind == NodeKind::kCall) {
    WINNOW_TRY(scope.binder.CountTerms(1));
    WINNOW_ASSIGN(output.term, BindCallOrRecord(scope, item.value, output.fields));
  } else {
    WINNOW_ASSIGN(output.term, BindTerm(scope, item.value));
  }
  output.name =
      item.alias.empty() ? ColumnNameOf(scope.binder, item.value) : std::string_view(item.alias);
  return output;
}

}  // namespace

Result<Selection> BindSelect(Scope& around, const Select& select, CommonTableState* recursive) {
  return BindLevel(around, select, recursive, false);
}

Result<Selection> BindFromSelect(Scope& around, const Select& select) {
  // These clauses could compare a record.
  const bool compares = select.is_distinct || select.has_group_by || !select.order_by.empty();
  return BindLevel(around, select, nullptr, !compares);
}

Result<std::vector<NamedSlot>> Materialize(Binder& binder, Selection& selection) {
  Projection projection(binder, selection.first_slot);
  std::vector<NamedSlot> columns;
  columns.reserve(selection.outputs.size());
  for (Output& output : selection.outputs) {
    WINNOW_TRY(Settle(binder, output.term));
    columns.push_back({output.name, projection.Add(std::move(output.term)), output.fields});
    output.term = binder.Read(columns.back().slot);
  }
  projection.Finish(selection.relation);
  return columns;
}

Result<std::vector<Output>> BindOutputs(Scope& scope, std::span<const SelectItem> items) {
  std::vector<Output> outputs;
  outputs.reserve(items.size());
  for (const SelectItem& item : items) {
    if (item.value.kind == NodeKind::kStar) {
      WINNOW_ASSIGN(const std::vector<NamedSlot> columns, scope.ExpandStar(item.value));
      WINNOW_TRY(scope.binder.CountTerms(columns.size()));
      for (const NamedSlot& column : columns) {
        if (!column.fields.empty()) return RecordAsValue(item.value.position);
        outputs.push_back({column.name, scope.binder.Read(column.slot)});
        outputs.back().term.position = item.value.position;
      }
    } else {
      WINNOW_ASSIGN(outputs.emplace_back(), BindOutput(scope, item));
    }
    if (outputs.size() > kOutputsMax) return TooManyOutputs();
  }
  return outputs;
}

}  // namespace winnow::pg::binding
