#include "sql/postgres/bind/modifications.h"

#include <set>

#include "sql/postgres/bind/assignments.h"
#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/common_tables.h"
#include "sql/postgres/bind/conflicts.h"
#include "sql/postgres/bind/from.h"
#include "sql/postgres/bind/select.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/catalog/catalog.h"

namespace winnow::pg::binding {
namespace {

Result<Modification> OpenTarget(Binder& binder, Modification::Kind kind,
                                const QualifiedName& name) {
  if (FindVirtualTable(name.schema, name.name) != nullptr) {
    return Raise("42501", "permission denied for table {}", name.name);
  }
  WINNOW_ASSIGN(SharedDefinition table, OpenTable(binder, name));
  if (table->is_read_only) {
    return Raise("42809", "cannot change \"{}\", which is an index of keys", table->name);
  }
  return Modification{kind, std::move(table)};
}

Result<void> AddTargetRange(Scope& scope, Modification& modification, std::string_view alias) {
  modification.row = scope.binder.NewSlots(*modification.table);
  scope.end_of_from = scope.binder.next_slot();
  return scope.AddRange(RangeOfTable(*modification.table, alias, modification.row));
}

Result<void> BindReturning(Scope& scope, std::span<const SelectItem> items,
                           Modification& modification) {
  const Override within(scope.clause, Clause{"RETURNING"});
  WINNOW_ASSIGN(std::vector<Output> outputs, BindOutputs(scope, items));
  const std::size_t end_of_row = modification.row + modification.table->columns.size();
  std::set<Slot> reads;
  for (Output& output : outputs) {
    WINNOW_TRY(Settle(scope.binder, output.term));
    scope.binder.AddColumn(output.name, output.term);
    ForEachSlotTerm(output.term, [&](const Term& read) {
      if (read.slot >= end_of_row && read.slot < scope.end_of_from) reads.insert(read.slot);
    });
    modification.returning.push_back(std::move(output.term));
  }
  if (modification.kind != Modification::Kind::kInsert) {
    modification.returning_reads.assign(reads.begin(), reads.end());
  }
  return {};
}

template <class Syntax>
Result<void> BindChange(Scope& top, Modification::Kind kind, const Syntax& syntax,
                        std::span<const SetClause> assignments) {
  Binder& binder = top.binder;
  CommonTables common_tables(top);
  WINNOW_TRY(common_tables.Declare(syntax.with));
  WINNOW_ASSIGN(Modification modification, OpenTarget(binder, kind, syntax.table));
  const Definition& table = *modification.table;
  Scope scope = Scope::Within(top);
  WINNOW_TRY(AddTargetRange(scope, modification, syntax.alias));
  const bool has_text_key = table.table->schema.columns[table.key_place()].type == Type::kString;
  modification.key = binder.NewSlot(has_text_key ? kTextType : kInt8Type);

  plan::Scan scan = {modification.table, modification.row, modification.key, syntax.alias};
  WINNOW_ASSIGN(Relation source, BindFrom(scope, syntax.from, Relation{std::move(scan)}));
  WINNOW_TRY(BindWhere(scope, syntax.where, source));
  WINNOW_TRY(BindReturning(scope, syntax.returning, modification));
  WINNOW_ASSIGN(modification.assignments, BindAssignments(scope, table, assignments));
  ProjectValues(binder, scope.first_slot, modification.assignments, source);
  binder.bound.relation = std::move(source);
  binder.bound.modification = std::move(modification);
  return common_tables.CheckUnused();
}

}  // namespace

Result<void> BindInsert(Scope& top, const Insert& insert) {
  Binder& binder = top.binder;
  CommonTables common_tables(top);
  WINNOW_TRY(common_tables.Declare(insert.with));
  WINNOW_ASSIGN(Modification modification,
                OpenTarget(binder, Modification::Kind::kInsert, insert.table));
  WINNOW_ASSIGN(binder.bound.relation, BindInsertSource(top, insert, modification));

  Scope scope = Scope::Within(top);
  WINNOW_TRY(AddTargetRange(scope, modification, insert.alias));
  if (insert.on_conflict) {
    WINNOW_ASSIGN(modification.on_conflict,
                  BindOnConflict(scope, *modification.table, *insert.on_conflict));
  }
  WINNOW_TRY(BindReturning(scope, insert.returning, modification));
  binder.bound.modification = std::move(modification);
  return common_tables.CheckUnused();
}

Result<void> BindUpdate(Scope& top, const Update& update) {
  return BindChange(top, Modification::Kind::kUpdate, update, update.assignments);
}

Result<void> BindDelete(Scope& top, const Delete& deletion) {
  return BindChange(top, Modification::Kind::kDelete, deletion, {});
}

}  // namespace winnow::pg::binding
