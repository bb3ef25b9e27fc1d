#include "sql/postgres/bind/assignments.h"

#include <algorithm>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/grouping.h"
#include "sql/postgres/bind/select.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

bool IsDefault(const Node& node) { return node.kind == NodeKind::kDefault; }

Result<std::size_t> FindTargetColumn(const Definition& table, const Identifier& name) {
  if (const std::optional<std::size_t> column = table.FindColumn(name.name)) return *column;
  return RaiseAt(name.begin, "42703", "column \"{}\" of relation \"{}\" does not exist", name.name,
                 table.name);
}

Failure OnlyDefault(const ColumnDefinition& column, bool is_insert) {
  Diagnosis diagnosis = {"428C9"};
  if (column.generated_text.empty()) {
    diagnosis.detail = fmt::format(
        "Column \"{}\" is an identity column defined as GENERATED ALWAYS.", column.name);
    if (is_insert) diagnosis.hint = "Use OVERRIDING SYSTEM VALUE to override.";
  } else {
    diagnosis.detail = fmt::format("Column \"{}\" is a generated column.", column.name);
  }
  return Raise(
      std::move(diagnosis),
      is_insert ? fmt::format("cannot insert a non-DEFAULT value into column \"{}\"", column.name)
                : fmt::format("column \"{}\" can only be updated to DEFAULT", column.name));
}

// An assignment for each of the `width` values of a row, with its column alone set.
Result<std::vector<ColumnValue>> InsertedColumns(const Definition& table, const Insert& insert,
                                                 std::size_t width) {
  std::vector<ColumnValue> columns;
  std::vector<bool> is_listed(table.columns.size());
  for (const Identifier& name : insert.columns) {
    WINNOW_ASSIGN(const std::size_t column, FindTargetColumn(table, name));
    if (is_listed[column]) {
      return RaiseAt(name.begin, "42701", "column \"{}\" specified more than once", name.name);
    }
    is_listed[column] = true;
    columns.push_back({column});
  }
  if (width > (columns.empty() ? table.columns.size() : columns.size())) {
    return RaiseAt(insert.source->begin, "42601",
                   "INSERT has more expressions than target columns");
  }
  if (width < columns.size()) {
    return RaiseAt(insert.columns[width].begin, "42601",
                   "INSERT has more target columns than expressions");
  }
  while (columns.size() < width) columns.push_back({columns.size()});
  return columns;
}

// A column that is DEFAULT in every row gets no slot, and one that is in only some gets two.
plan::Values LayOutValues(Binder& binder, const Definition& table,
                          std::span<const std::vector<Node>> rows,
                          std::vector<ColumnValue>& assignments) {
  plan::Values values = {.rows = rows.size()};
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const auto defaults = static_cast<std::size_t>(std::ranges::count_if(
        rows, [&](const std::vector<Node>& row) { return IsDefault(row[i]); }));
    if (defaults == rows.size()) continue;
    values.slots.push_back(binder.NewSlot(table.columns[assignments[i].column].type));
    assignments[i].value = binder.Read(values.slots.back());
    if (defaults == 0) continue;
    values.slots.push_back(binder.NewSlot(kBoolType));
    assignments[i].is_default = values.slots.back();
  }
  values.cells.reserve(values.rows * values.slots.size());
  return values;
}

// Each value is cast straight to its column's type, and not to one that its rows have in common.
Result<Relation> BindInsertedValues(Scope& around, const Insert& insert, const Definition& table,
                                    std::vector<ColumnValue>& assignments) {
  Binder& binder = around.binder;
  const std::vector<std::vector<Node>>& rows = insert.source->rows;
  WINNOW_ASSIGN(assignments, InsertedColumns(table, insert, rows[0].size()));
  Scope scope = Scope::Within(around);
  scope.clause = {"VALUES", Clause::kSubqueries | (rows.size() == 1 ? Clause::kSets : 0)};
  plan::Values values = LayOutValues(binder, table, rows, assignments);
  for (const std::vector<Node>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!assignments[i].value) continue;
      const ColumnDefinition& column = table.columns[assignments[i].column];
      if (IsDefault(row[i])) {
        values.cells.push_back(Constant(column.type));
      } else {
        WINNOW_ASSIGN(Term cell, BindTerm(scope, row[i]));
        WINNOW_TRY(Assign(binder, cell, column.type, column.name));
        values.cells.push_back(std::move(cell));
      }
      if (assignments[i].is_default) values.cells.push_back(Truth(IsDefault(row[i])));
    }
  }
  if (scope.sets.empty()) return Relation{std::move(values)};

  Relation relation;
  PlanSets(std::move(scope.sets), relation);
  plan::Project project;
  for (std::size_t i = 0; i < values.slots.size(); ++i) {
    project.columns.push_back({values.slots[i], std::move(values.cells[i])});
  }
  Stack(relation, std::move(project));
  return relation;
}

Result<Relation> BindInsertedQuery(Scope& around, const Insert& insert, const Definition& table,
                                   std::vector<ColumnValue>& assignments) {
  WINNOW_ASSIGN(Selection selection, BindSelect(around, *insert.source));
  WINNOW_ASSIGN(assignments, InsertedColumns(table, insert, selection.outputs.size()));
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const ColumnDefinition& column = table.columns[assignments[i].column];
    Term& term = selection.outputs[i].term;
    WINNOW_TRY(Assign(around.binder, term, column.type, column.name));
    assignments[i].value = std::move(term);
  }
  ProjectValues(around.binder, selection.first_slot, assignments, selection.relation);
  return std::move(selection.relation);
}

bool IsBareValues(const Select& select) {
  return select.kind == Select::Kind::kValues && select.with.tables.empty() &&
         select.order_by.empty() && !select.limit && !select.offset && select.locking.empty();
}

}  // namespace

void ProjectValues(Binder& binder, Slot first_slot, std::vector<ColumnValue>& assignments,
                   Relation& relation) {
  Projection projection(binder, first_slot);
  for (ColumnValue& assignment : assignments) {
    if (assignment.value) {
      assignment.value = binder.Read(projection.Add(std::move(*assignment.value)));
    }
  }
  projection.Finish(relation);
}

Result<std::vector<ColumnValue>> BindAssignments(Scope& scope, const Definition& table,
                                                 std::span<const SetClause> clauses) {
  std::vector<ColumnValue> assignments(clauses.size());
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    if (IsDefault(clauses[i].value)) continue;
    WINNOW_ASSIGN(assignments[i].value, BindIn(scope, {"UPDATE"}, clauses[i].value));
  }
  std::vector<bool> is_assigned(table.columns.size());
  for (std::size_t i = 0; i < clauses.size(); ++i) {
    ColumnValue& assignment = assignments[i];
    WINNOW_ASSIGN(assignment.column, FindTargetColumn(table, clauses[i].column));
    const ColumnDefinition& column = table.columns[assignment.column];
    if (assignment.value) {
      WINNOW_TRY(Assign(scope.binder, *assignment.value, column.type, column.name));
      if (!column.generated_text.empty() || column.identity == Identity::kAlways) {
        return OnlyDefault(column, false);
      }
    }
    if (is_assigned[assignment.column]) {
      return Raise("42601", "multiple assignments to same column \"{}\"", column.name);
    }
    is_assigned[assignment.column] = true;
  }
  return assignments;
}

Result<Relation> BindInsertSource(Scope& around, const Insert& insert, Modification& modification) {
  if (insert.source == nullptr) return Relation();
  const Definition& table = *modification.table;
  std::vector<ColumnValue>& assignments = modification.assignments;
  WINNOW_ASSIGN(Relation source, IsBareValues(*insert.source)
                                     ? BindInsertedValues(around, insert, table, assignments)
                                     : BindInsertedQuery(around, insert, table, assignments));
  std::erase_if(assignments, [&](const ColumnValue& assignment) {
    return !assignment.value || (insert.overriding == Insert::Overriding::kUserValue &&
                                 table.columns[assignment.column].identity != Identity::kNone);
  });
  for (const ColumnValue& assignment : assignments) {
    const ColumnDefinition& column = table.columns[assignment.column];
    if (!column.generated_text.empty() || (column.identity == Identity::kAlways &&
                                           insert.overriding == Insert::Overriding::kNothing)) {
      return OnlyDefault(column, true);
    }
  }
  return source;
}

}  // namespace winnow::pg::binding
