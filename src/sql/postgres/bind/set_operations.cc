#include "sql/postgres/bind/set_operations.h"

#include <array>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/common_tables.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

using OperationKind = plan::SetOperation::Kind;

std::string_view NameOfOperation(const Select& select) {
  return select.kind == Select::Kind::kUnion       ? "UNION"
         : select.kind == Select::Kind::kIntersect ? "INTERSECT"
                                                   : "EXCEPT";
}

// Converts the outputs of both to common types, which it gives.
Result<std::vector<SqlType>> UnifyBranches(Binder& binder, const Select& select, Selection& left,
                                           Selection& right) {
  const std::string_view name = NameOfOperation(select);
  if (left.outputs.size() != right.outputs.size()) {
    return RaiseAt(right.outputs.empty() ? select.right->begin : right.outputs[0].term.position,
                   "42601", "each {} query must have the same number of columns", name);
  }
  std::vector<SqlType> types;
  for (std::size_t i = 0; i < left.outputs.size(); ++i) {
    Term& first = left.outputs[i].term;
    WINNOW_ASSIGN(const SqlType type,
                  Unify(binder, std::array{&first, &right.outputs[i].term}, name));
    if (select.kind != Select::Kind::kUnion || !select.is_all) {
      WINNOW_TRY(RequireOrder(binder, first, true));
    }
    types.push_back(type);
  }
  return types;
}

Result<std::vector<Slot>> SlotsOfBranch(Binder& binder, Selection& branch) {
  WINNOW_ASSIGN(const std::vector<NamedSlot> columns, Materialize(binder, branch));
  std::vector<Slot> slots;
  slots.reserve(columns.size());
  for (const NamedSlot& column : columns) slots.push_back(column.slot);
  return slots;
}

// The append that `left` is, if a UNION may as well add to it. A chain is then one step.
Relation* FindAppend(Relation& left, const std::vector<Slot>& slots, bool is_all) {
  const auto* distinct = std::get_if<plan::Distinct>(&left.step);
  Relation& below =
      !is_all && distinct != nullptr && distinct->keys == slots ? left.inputs[0] : left;
  const auto* operation = std::get_if<plan::SetOperation>(&below.step);
  const bool is_append = operation != nullptr && operation->kind == OperationKind::kAppend &&
                         operation->slots == slots;
  return is_append ? &below : nullptr;
}

// `work_table` is set if the right branch reads it.
Result<Selection> Combine(Binder& binder, const Select& select, Selection left, Selection right,
                          std::span<const SqlType> types, std::optional<std::uint32_t> work_table) {
  WINNOW_ASSIGN(std::vector<Slot> left_slots, SlotsOfBranch(binder, left));
  WINNOW_ASSIGN(std::vector<Slot> right_slots, SlotsOfBranch(binder, right));
  plan::SetOperation operation = {.work_table = work_table.value_or(0)};
  if (work_table) {
    operation.kind = select.is_all ? OperationKind::kRecursive : OperationKind::kRecursiveDistinct;
  } else if (select.kind != Select::Kind::kUnion) {
    operation.kind =
        select.kind == Select::Kind::kExcept ? OperationKind::kExcept : OperationKind::kIntersect;
    if (!select.is_all) Stack(left.relation, plan::Distinct{left_slots});
  }

  const bool appends = operation.kind == OperationKind::kAppend;
  Selection result = {.outputs = std::move(left.outputs)};
  if (Relation* chain = appends ? FindAppend(left.relation, left_slots, select.is_all) : nullptr) {
    operation.sources = std::move(std::get<plan::SetOperation>(chain->step).sources);
    result.relation.inputs = std::move(chain->inputs);
  } else {
    operation.sources.push_back(std::move(left_slots));
    result.relation.inputs.push_back(std::move(left.relation));
  }
  operation.sources.push_back(std::move(right_slots));
  result.relation.inputs.push_back(std::move(right.relation));
  for (std::size_t i = 0; i < types.size(); ++i) {
    operation.slots.push_back(binder.NewSlot(types[i]));
    result.outputs[i].term = binder.Read(operation.slots.back());
  }
  plan::Distinct distinct = {operation.slots};
  result.relation.step = std::move(operation);
  if (appends && !select.is_all) Stack(result.relation, std::move(distinct));
  return result;
}

Result<Selection> BindRecursiveUnion(Scope& scope, const Select& select, CommonTableState& table) {
  Binder& binder = scope.binder;
  table.phase = CommonTableState::Phase::kFirstTerm;
  WINNOW_ASSIGN(Selection left, BindSelect(scope, *select.left));
  table.phase = CommonTableState::Phase::kRecursiveTerm;
  const Override outputs(table.first_outputs, &left.outputs);
  table.work_table = ++binder.work_tables;
  table.is_read = false;
  const RepeatedPart part(binder);
  WINNOW_ASSIGN(Selection right, BindSelect(scope, *select.right));
  if (table.is_read) WINNOW_TRY(part.Check());
  table.phase = CommonTableState::Phase::kWhole;

  std::vector<SqlType> first_types;
  first_types.reserve(left.outputs.size());
  for (const Output& output : left.outputs) {
    first_types.push_back(IsUnknown(output.term) ? kTextType : output.term.type);
  }
  WINNOW_ASSIGN(const std::vector<SqlType> types, UnifyBranches(binder, select, left, right));
  if (!table.is_read) return Combine(binder, select, std::move(left), std::move(right), types, {});
  if (!select.order_by.empty() || select.limit || select.offset) {
    return Unsupported("ORDER BY, LIMIT or OFFSET in a recursive query");
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (types[i] == first_types[i]) continue;
    return RaiseAt(left.outputs[i].term.position, "42804",
                   "recursive query \"{}\" column {} has type {} in non-recursive term but type {} "
                   "overall",
                   table.syntax->name.name, i + 1, NameOf(first_types[i]), NameOf(types[i]));
  }
  return Combine(binder, select, std::move(left), std::move(right), types, table.work_table);
}

}  // namespace

Result<Selection> BindSetOperation(Scope& scope, const Select& select,
                                   CommonTableState* recursive) {
  if (recursive != nullptr && select.kind == Select::Kind::kUnion) {
    return BindRecursiveUnion(scope, select, *recursive);
  }
  WINNOW_ASSIGN(Selection left, BindSelect(scope, *select.left));
  WINNOW_ASSIGN(Selection right, BindSelect(scope, *select.right));
  WINNOW_ASSIGN(const std::vector<SqlType> types, UnifyBranches(scope.binder, select, left, right));
  return Combine(scope.binder, select, std::move(left), std::move(right), types, {});
}

}  // namespace winnow::pg::binding
