// ALTER TABLE, ALTER INDEX, COMMENT and REINDEX.
#include <algorithm>

#include "sql/postgres/define/columns.h"
#include "sql/postgres/define/constraints.h"
#include "sql/postgres/define/index_methods.h"
#include "sql/postgres/define/indexes.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/sequence_options.h"
#include "sql/postgres/define/statements.h"
#include "sql/postgres/define/storage_options.h"

namespace winnow::pg::define {
namespace {

using ActionKind = AlterAction::Kind;

// As it is now that its table is locked.
Result<IndexDefinition*> IndexOf(Draft& draft, const NamedRelation& found) {
  for (IndexDefinition& index : draft.table.indexes) {
    if (index.oid == found.oid()) return &index;
  }
  return Raise("42P01", "relation \"{}\" does not exist", found.name());
}

// Its constraint, if it has one, is renamed too.
Result<void> RenameIndex(Edit& edit, Draft& draft, Oid index, const std::string& new_name) {
  Definition& table = draft.table;
  WINNOW_TRY(ClaimName(edit, table.schema, new_name));
  std::ranges::find(table.indexes, index, &IndexDefinition::oid)->name = new_name;
  for (ConstraintDefinition& constraint : table.constraints) {
    if (constraint.index != index || !constraint.parent.empty()) continue;
    WINNOW_TRY(CheckConstraintName(table, new_name));
    constraint.name = new_name;
  }
  return {};
}

Result<void> AlterIndex(Edit& edit, Draft& draft, IndexDefinition& index,
                        const AlterAction& action) {
  switch (action.kind) {
    case ActionKind::kRename:
      return RenameIndex(edit, draft, index.oid, action.new_name);
    case ActionKind::kSetOptions:
      return SetOptions(action.options, index.method, index.options);
    case ActionKind::kResetOptions:
      ResetOptions(action.options, index.options);
      return {};
    default:
      return Raise("42809", "\"{}\" is not a table", index.name);
  }
}

// Other tables know it by the engine's name, which changes.
Result<void> MoveTable(Edit& edit, Draft& draft, const std::string& schema,
                       const std::string& name) {
  Definition& table = draft.table;
  const std::string before = draft.stored_name();
  const std::string after = StoredName(schema, name);
  WINNOW_ASSIGN(const std::vector<Reference> references, ReferencesTo(edit, draft));
  for (const ConstraintDefinition& constraint : table.constraints) {
    if (constraint.parent.empty()) continue;
    WINNOW_ASSIGN(Draft* const parent, edit.Open(constraint.parent));
    std::ranges::replace(parent->table.children, before, after);
  }
  for (const Reference& reference : references) reference.foreign_key->parent = after;
  table.schema = schema;
  table.name = name;
  for (ColumnDefinition& column : table.columns) {
    if (column.defaults_to_sequence && column.identity == Identity::kNone) {
      column.default_text = NextValueText(schema, *column.sequence);
    }
  }
  return {};
}

Result<void> SetSchema(Edit& edit, Draft& draft, const std::string& schema) {
  WINNOW_TRY(LockSchemaForNew(edit, schema));
  if (schema == draft.table.schema) return {};
  for (const NamedRelation& relation : RelationsOf(draft.before)) {
    WINNOW_ASSIGN(const bool is_free, ReserveName(edit, schema, relation.name()));
    if (!is_free) return NameIsTaken(relation.name(), fmt::format(" in schema \"{}\"", schema));
  }
  return MoveTable(edit, draft, schema, draft.before->name);
}

Result<void> DropConstraint(Edit& edit, Draft& draft, const AlterAction& action) {
  const ConstraintDefinition* found = draft.table.FindConstraint(action.name);
  if (found == nullptr) {
    const std::string message = fmt::format(R"(constraint "{}" of relation "{}" does not exist)",
                                            action.name, draft.table.name);
    if (!action.is_conditional) return Raise("42704", "{}", message);
    edit.Notice(Raise("00000", "{}, skipping", message));
    return {};
  }
  if (found->index == 0 || !found->parent.empty()) {
    return RemoveConstraints(edit, draft,
                             [&](const auto& each) { return each.name == action.name; });
  }
  const Oid index = found->index;
  Dependents dependents;
  WINNOW_TRY(RemoveReferences(
      edit, draft, [&](const ConstraintDefinition& key) { return key.index == index; },
      DescribeIndex(edit, draft.table, *draft.table.FindIndex(index)), dependents));
  RemoveIndex(draft, index);
  return dependents.Settle(edit, action.cascades,
                           DescribeConstraint(edit, draft.table, action.name));
}

Result<void> RenameConstraint(Edit& edit, Draft& draft, const AlterAction& action) {
  Definition& table = draft.table;
  const auto found = std::ranges::find(table.constraints, action.name, &ConstraintDefinition::name);
  if (found == table.constraints.end()) {
    return Raise("42704", R"(constraint "{}" for table "{}" does not exist)", action.name,
                 table.name);
  }
  if (found->index != 0 && found->parent.empty()) {
    return RenameIndex(edit, draft, found->index, action.new_name);
  }
  WINNOW_TRY(CheckConstraintName(table, action.new_name));
  found->name = action.new_name;
  return {};
}

Result<void> AddColumn(Edit& edit, Draft& draft, const AlterAction& action) {
  const std::string& name = action.column.name.name;
  if (action.is_conditional && draft.table.FindColumn(name)) {
    edit.Notice(Raise("42701", R"(column "{}" of relation "{}" already exists, skipping)", name,
                      draft.table.name));
    return {};
  }
  WINNOW_TRY(AddColumns(edit, draft, {&action.column, 1}));
  return AddConstraints(edit, draft, action.constraints);
}

Result<void> DropColumn(Edit& edit, Draft& draft, const AlterAction& action) {
  const Result<std::size_t> column = GetColumn(draft.table, action.name);
  if (!column) {
    if (!action.is_conditional) return Fail(column.error());
    edit.Notice(Raise("00000", "{}, skipping", column.error().message));
    return {};
  }
  const std::string described = DescribeColumn(edit, draft.table, *column);
  Dependents dependents;
  WINNOW_TRY(RemoveColumn(edit, draft, *column, dependents));
  return dependents.Settle(edit, action.cascades, described);
}

Result<void> DropNotNull(Definition& table, std::size_t column) {
  const IndexDefinition* primary = table.primary_key();
  if (primary != nullptr && std::ranges::count(primary->keys, column, &IndexKey::column) != 0) {
    return Raise("42P16", "column \"{}\" is in a primary key", table.columns[column].name);
  }
  table.columns[column].is_not_null = false;
  return {};
}

Result<void> AlterColumn(Edit& edit, Draft& draft, const AlterAction& action) {
  WINNOW_ASSIGN(const std::size_t position, GetColumn(draft.table, action.name));
  ColumnDefinition& column = draft.table.columns[position];
  const bool is_of_default =
      action.kind == ActionKind::kSetDefault || action.kind == ActionKind::kDropDefault;
  const bool is_identity = column.identity != Identity::kNone;
  if (is_of_default ? is_identity || !column.generated_text.empty()
                    : is_identity && action.kind == ActionKind::kDropNotNull) {
    return Raise("42601", R"(column "{}" of relation "{}" is {} column)", column.name,
                 draft.table.name, is_identity ? "an identity" : "a generated");
  }
  switch (action.kind) {
    case ActionKind::kSetType:
      WINNOW_TRY(CheckCollation(action.column.collation));
      return ChangeColumnType(edit, draft, position, action.column.type,
                              action.value ? &*action.value : nullptr);
    case ActionKind::kSetDefault:
      return SetDefault(edit, draft, position, *action.value);
    case ActionKind::kDropDefault:
      return SetDefault(edit, draft, position, Node());
    case ActionKind::kSetNotNull:
      column.is_not_null = true;
      return {};
    case ActionKind::kDropNotNull:
      return DropNotNull(draft.table, position);
    case ActionKind::kSetStorage:
      return SetStorage(column, action.column.storage);
    default:
      return {};  // No statistics are kept.
  }
}

Result<void> AlterDraft(Edit& edit, Draft& draft, const AlterAction& action) {
  Definition& table = draft.table;
  switch (action.kind) {
    case ActionKind::kAddColumn:
      return AddColumn(edit, draft, action);
    case ActionKind::kDropColumn:
      return DropColumn(edit, draft, action);
    case ActionKind::kAddConstraint:
      return AddConstraints(edit, draft, action.constraints);
    case ActionKind::kDropConstraint:
      return DropConstraint(edit, draft, action);
    case ActionKind::kRename:
      WINNOW_TRY(ClaimName(edit, table.schema, action.new_name));
      return MoveTable(edit, draft, draft.before->schema, action.new_name);
    case ActionKind::kRenameColumn:
      if (const std::optional<std::size_t> column = table.FindColumn(action.name)) {
        return RenameColumn(draft, *column, action.new_name);
      }
      return Raise("42703", "column \"{}\" does not exist", action.name);
    case ActionKind::kRenameConstraint:
      return RenameConstraint(edit, draft, action);
    case ActionKind::kSetSchema:
      return SetSchema(edit, draft, action.new_name);
    case ActionKind::kSetOptions:
      return SetOptions(action.options, std::nullopt, table.options);
    case ActionKind::kResetOptions:
      ResetOptions(action.options, table.options);
      return {};
    case ActionKind::kSetLogged:
    case ActionKind::kSetUnlogged:
      table.is_unlogged = action.kind == ActionKind::kSetUnlogged;
      return {};
    default:
      return AlterColumn(edit, draft, action);
  }
}

Result<void> RebuildIndexes(Edit& edit, const SharedDefinition& table, std::optional<Oid> only) {
  WINNOW_ASSIGN(Draft* const draft, edit.Open(table->stored_name()));
  for (IndexDefinition& index : draft->table.indexes) {
    if (only.value_or(index.oid) != index.oid) continue;
    WINNOW_TRY(CheckIndex(index));
    Rebuild(*draft, index);
  }
  return {};
}

}  // namespace

Result<void> Apply(Edit& edit, const AlterTable& statement, const AlterAction& action) {
  const Result<NamedRelation> found = GetRelation(edit.context(), statement.table);
  if (!found) {
    if (!statement.if_exists) return Fail(found.error());
    if (&action != statement.actions.data()) return {};
    edit.Notice(Raise("00000", "relation \"{}\" does not exist, skipping", statement.table.name));
    return {};
  }
  if (found->kind == NamedRelation::Kind::kSequence) return Unsupported("altering a sequence");
  if (statement.is_index && found->kind != NamedRelation::Kind::kIndex &&
      action.kind != ActionKind::kRename) {
    return Raise("42809", "\"{}\" is not an index", found->name());
  }
  WINNOW_ASSIGN(Draft* const draft, edit.Open(found->table->stored_name()));
  if (found->kind == NamedRelation::Kind::kTable) return AlterDraft(edit, *draft, action);
  WINNOW_ASSIGN(IndexDefinition* const index, IndexOf(*draft, *found));
  return AlterIndex(edit, *draft, *index, action);
}

Result<void> Apply(Edit& edit, const CommentOn& statement) {
  const std::string text = statement.text.value_or("");
  if (statement.kind == ObjectKind::kSchema) {
    WINNOW_TRY(CheckSchemaOf(edit.context(), {statement.name.name}));
    std::optional<SchemaDefinition> schema = FindSchema(edit.context(), statement.name.name);
    if (!schema) return Unsupported("a comment on a system schema");
    schema->comment = text;
    return WriteSchemaRecord(edit, *schema);
  }
  if (statement.kind == ObjectKind::kExtension) {
    // A dump repeats the extension's own.
    const auto extension = FindCreatedExtension(edit.context(), statement.name.name);
    if (!extension) return Raise("42704", "extension \"{}\" does not exist", statement.name.name);
    if (extension->description == text) return {};
    return Unsupported("changing the comment on an extension");
  }
  if (statement.kind == ObjectKind::kDatabase) return Unsupported("a comment on a database");
  const bool is_index = statement.kind == ObjectKind::kIndex;
  WINNOW_ASSIGN(const NamedRelation found,
                GetRelation(edit.context(), statement.name,
                            is_index ? NamedRelation::Kind::kIndex : NamedRelation::Kind::kTable));
  WINNOW_ASSIGN(Draft* const draft, edit.Open(found.table->stored_name()));
  if (is_index) {
    WINNOW_ASSIGN(IndexDefinition* const index, IndexOf(*draft, found));
    index->comment = text;
  } else if (statement.kind == ObjectKind::kColumn) {
    WINNOW_ASSIGN(const std::size_t column, GetColumn(draft->table, statement.column));
    draft->table.columns[column].comment = text;
  } else {
    draft->table.comment = text;
  }
  return {};
}

Result<void> Apply(Edit& edit, const Reindex& statement) {
  if (statement.kind == ObjectKind::kIndex) {
    WINNOW_ASSIGN(const NamedRelation index,
                  GetRelation(edit.context(), statement.name, NamedRelation::Kind::kIndex));
    return RebuildIndexes(edit, index.table, index.oid());
  }
  if (statement.kind == ObjectKind::kTable) {
    WINNOW_ASSIGN(const NamedRelation table,
                  GetRelation(edit.context(), statement.name, NamedRelation::Kind::kTable));
    return RebuildIndexes(edit, table.table, std::nullopt);
  }
  const bool is_of_schema = statement.kind == ObjectKind::kSchema;
  if (is_of_schema) WINNOW_TRY(CheckSchemaOf(edit.context(), {statement.name.name}));
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(edit.context()));
  for (const SharedDefinition& table : tables) {
    if (table->is_derived || (is_of_schema && table->schema != statement.name.name)) continue;
    WINNOW_TRY(RebuildIndexes(edit, table, std::nullopt));
  }
  return {};
}

}  // namespace winnow::pg::define
