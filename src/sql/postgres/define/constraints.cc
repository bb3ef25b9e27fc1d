#include "sql/postgres/define/constraints.h"

#include <algorithm>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/define/expression_text.h"
#include "sql/postgres/define/indexes.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/session_literals.h"
#include "sql/postgres/functions/resolve.h"
#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::define {
namespace {

using ConstraintKind = ConstraintDefinition::Kind;
using WrittenKind = ConstraintSyntax::Kind;

// It gets an oid, and a name if it has none.
Result<void> Record(Edit& edit, Definition& table, ConstraintDefinition constraint,
                    const std::vector<std::string>& columns, std::string_view label) {
  if (constraint.name.empty()) {
    WINNOW_ASSIGN(constraint.name, ChooseName(edit, table, columns, label, false));
  }
  WINNOW_TRY(CheckConstraintName(table, constraint.name));
  WINNOW_ASSIGN(constraint.oid, edit.NewOid());
  table.constraints.push_back(std::move(constraint));
  return {};
}

Result<void> AddCheck(Edit& edit, Draft& draft, const ConstraintSyntax& written) {
  WINNOW_ASSIGN(const BoundTerm bound, BindOverRow(*written.check, draft.table, {TypeId::kBool},
                                                   edit.context(), RowClause::kCheck));
  if (draft.before == nullptr && draft.table.FindConstraint(written.name) != nullptr) {
    return Raise("42710", "check constraint \"{}\" already exists", written.name);
  }
  std::string text = KeptText(*written.check, edit.source());
  WINNOW_TRY(FixSessionLiterals(text, draft.table, {TypeId::kBool}, edit.context()));
  std::vector<std::string> named;
  if (bound.columns.size() == 1) named.push_back(draft.table.columns[bound.columns[0]].name);
  return Record(edit, draft.table,
                {.kind = ConstraintKind::kCheck,
                 .name = written.name,
                 .columns = bound.columns,
                 .check_text = std::move(text)},
                named, "check");
}

Result<std::vector<std::size_t>> ColumnsOfKey(const Definition& table,
                                              const ConstraintSyntax& written) {
  std::vector<std::size_t> columns;
  for (const std::string& name : written.columns) {
    const std::optional<std::size_t> column = table.FindColumn(name);
    if (!column) return Raise("42703", "column \"{}\" named in key does not exist", name);
    if (std::ranges::count(columns, *column) != 0) {
      return Raise("42701", "column \"{}\" appears twice in {} constraint", name,
                   written.kind == WrittenKind::kPrimaryKey ? "primary key" : "unique");
    }
    columns.push_back(*column);
  }
  return columns;
}

Result<void> AddKey(Edit& edit, Draft& draft, const ConstraintSyntax& written) {
  Definition& table = draft.table;
  const bool is_primary = written.kind == WrittenKind::kPrimaryKey;
  if (is_primary && table.primary_key() != nullptr) {
    return Raise("42P16", "multiple primary keys for table \"{}\" are not allowed", table.name);
  }
  WINNOW_ASSIGN(const std::vector<std::size_t> columns, ColumnsOfKey(table, written));
  IndexDefinition index{.name = written.name,
                        .is_unique = true,
                        .nulls_are_equal = !written.nulls_are_distinct,
                        .is_primary = is_primary};
  for (const std::size_t column : columns) {
    index.keys.push_back({.expression = QuoteIdentifier(table.columns[column].name)});
    table.columns[column].is_not_null |= is_primary;
  }
  index.is_engine_key = is_primary && draft.before == nullptr && columns.size() == 1 &&
                        SuitsEngineKey(table.columns[columns[0]].type);
  if (index.is_engine_key) table.key = columns[0];
  WINNOW_TRY(AddIndex(edit, draft, std::move(index), is_primary ? "pkey" : "key"));
  return Record(edit, table,
                {.kind = is_primary ? ConstraintKind::kPrimary : ConstraintKind::kUnique,
                 .name = table.indexes.back().name,
                 .columns = columns,
                 .index = table.indexes.back().oid},
                {}, {});
}

Result<std::vector<std::size_t>> ColumnsOfReference(const Definition& table,
                                                    const std::vector<std::string>& names) {
  std::vector<std::size_t> columns;
  for (const std::string& name : names) {
    const std::optional<std::size_t> column = table.FindColumn(name);
    if (!column) {
      return Raise("42703", "column \"{}\" referenced in foreign key constraint does not exist",
                   name);
    }
    columns.push_back(*column);
  }
  return columns;
}

// With no `columns` it is the primary key, and they become its own.
Result<Oid> ReferencedIndex(const Definition& parent, std::vector<std::size_t>& columns) {
  if (columns.empty()) {
    const IndexDefinition* primary = parent.primary_key();
    if (primary == nullptr) {
      return Raise("42704", "there is no primary key for referenced table \"{}\"", parent.name);
    }
    for (const IndexKey& key : primary->keys) columns.push_back(*key.column);
    return primary->oid;
  }
  for (const IndexDefinition& index : parent.indexes) {
    if (index.is_unique && index.predicate.empty() &&
        std::ranges::is_permutation(
            index.keys, columns, [](auto a, auto b) { return a == b; }, &IndexKey::column,
            [](std::size_t column) { return std::optional(column); })) {
      return index.oid;
    }
  }
  return Raise("42830",
               "there is no unique constraint matching given keys for referenced table \"{}\"",
               parent.name);
}

Result<void> CheckComparable(const ConstraintDefinition& foreign_key, const ColumnDefinition& own,
                             const ColumnDefinition& parents) {
  if (HaveSameKeys(own.type, parents.type)) return {};
  const std::string types =
      fmt::format("{} and {}", NameOf(own.type.unmodified()), NameOf(parents.type.unmodified()));
  const bool are_times = InfoOf(own.type.id).category == 'D';
  if (FindCast(own.type, parents.type,
               are_times ? CastContext::kAssignment : CastContext::kImplicit) != nullptr) {
    return Unsupported("a foreign key between the types " + types);
  }
  return Raise(
      {.state = "42804",
       .detail = fmt::format(R"(Key columns "{}" and "{}" are of incompatible types: {}.)",
                             own.name, parents.name, types)},
      fmt::format("foreign key constraint \"{}\" cannot be implemented", foreign_key.name));
}

Result<Draft*> OpenParent(Edit& edit, Draft& child, const QualifiedName& name) {
  if (child.before == nullptr && name.name == child.table.name &&
      (name.schema.empty() || name.schema == child.table.schema)) {
    return &child;
  }
  WINNOW_ASSIGN(const NamedRelation parent,
                GetRelation(edit.context(), name, NamedRelation::Kind::kTable));
  return edit.Open(parent.table->stored_name());
}

Result<void> AddForeignKey(Edit& edit, Draft& draft, const ConstraintSyntax& written) {
  Definition& table = draft.table;
  WINNOW_ASSIGN(Draft* const parent, OpenParent(edit, draft, written.references));
  ConstraintDefinition added{.kind = ConstraintKind::kForeign,
                             .name = written.name,
                             .parent = parent->stored_name(),
                             .on_delete = static_cast<KeyAction>(written.on_delete),
                             .on_update = static_cast<KeyAction>(written.on_update)};
  WINNOW_ASSIGN(added.columns, ColumnsOfReference(table, written.columns));
  WINNOW_ASSIGN(std::vector<std::size_t> referenced,
                ColumnsOfReference(parent->table, written.referenced_columns));
  WINNOW_ASSIGN(added.index, ReferencedIndex(parent->table, referenced));
  if (referenced.size() != added.columns.size()) {
    return Raise("42830", "number of referencing and referenced columns for foreign key disagree");
  }
  WINNOW_TRY(Record(edit, table, std::move(added), written.columns, "fkey"));
  ConstraintDefinition& foreign_key = table.constraints.back();
  for (std::size_t i = 0; i < referenced.size(); ++i) {
    const ColumnDefinition& own = table.columns[foreign_key.columns[i]];
    const ColumnDefinition& parents = parent->table.columns[referenced[i]];
    WINNOW_TRY(CheckComparable(foreign_key, own, parents));
    const bool sets_on_delete = foreign_key.on_delete > KeyAction::kCascade;
    if (!own.generated_text.empty() &&
        (sets_on_delete || foreign_key.on_update >= KeyAction::kCascade)) {
      return Raise("42601",
                   "invalid ON {} action for foreign key constraint containing generated column",
                   sets_on_delete ? "DELETE" : "UPDATE");
    }
    foreign_key.parent_numbers.push_back(parents.number);
  }
  std::vector<std::string>& children = parent->table.children;
  if (std::ranges::count(children, draft.stored_name()) == 0) {
    children.push_back(draft.stored_name());
  }
  return {};
}

// Of keys that one statement repeats, the first counts, and takes a later one's name if it has
// none.
std::vector<ConstraintSyntax> DistinctKeys(std::span<const ConstraintSyntax> constraints) {
  std::vector<ConstraintSyntax> keys;
  for (const WrittenKind kind : {WrittenKind::kPrimaryKey, WrittenKind::kUnique}) {
    for (const ConstraintSyntax& written : constraints) {
      if (written.kind != kind) continue;
      const auto same = std::ranges::find_if(keys, [&](const ConstraintSyntax& key) {
        return key.columns == written.columns &&
               key.nulls_are_distinct == written.nulls_are_distinct;
      });
      if (kind == WrittenKind::kPrimaryKey || same == keys.end()) {
        keys.push_back(written);
      } else if (same->name.empty()) {
        same->name = written.name;
      }
    }
  }
  return keys;
}

}  // namespace

Result<void> AddConstraints(Edit& edit, Draft& draft,
                            std::span<const ConstraintSyntax> constraints) {
  for (const ConstraintSyntax& written : constraints) {
    if (written.kind == WrittenKind::kCheck) WINNOW_TRY(AddCheck(edit, draft, written));
  }
  for (const ConstraintSyntax& key : DistinctKeys(constraints))
    WINNOW_TRY(AddKey(edit, draft, key));
  for (const ConstraintSyntax& written : constraints) {
    if (written.kind == WrittenKind::kForeignKey) WINNOW_TRY(AddForeignKey(edit, draft, written));
  }
  return {};
}

Result<void> CheckConstraintName(const Definition& table, std::string_view name) {
  if (table.FindConstraint(name) == nullptr) return {};
  return Raise("42710", R"(constraint "{}" for relation "{}" already exists)", name, table.name);
}

Result<void> RemoveConstraints(Edit& edit, Draft& draft, const ChooseConstraint& choose) {
  std::vector<ConstraintDefinition>& constraints = draft.table.constraints;
  std::vector<std::string> parents;
  std::erase_if(constraints, [&](const ConstraintDefinition& constraint) {
    const bool is_foreign = constraint.kind == ConstraintKind::kForeign;
    if ((!is_foreign && constraint.kind != ConstraintKind::kCheck) || !choose(constraint)) {
      return false;
    }
    if (is_foreign) parents.push_back(constraint.parent);
    return true;
  });
  for (const std::string& name : parents) {
    if (std::ranges::count(constraints, name, &ConstraintDefinition::parent) != 0) continue;
    WINNOW_ASSIGN(Draft* const parent, edit.Open(name));
    std::erase(parent->table.children, draft.stored_name());
  }
  return {};
}

Result<void> RemoveReferences(Edit& edit, Draft& draft, const ChooseConstraint& choose,
                              const std::string& needed, Dependents& dependents) {
  const std::string parent = draft.stored_name();
  const std::vector<std::string> children = draft.table.children;
  for (const std::string& name : children) {
    WINNOW_ASSIGN(Draft* const child, edit.Open(name));
    WINNOW_TRY(RemoveConstraints(edit, *child, [&](const ConstraintDefinition& constraint) {
      if (constraint.parent != parent || !choose(constraint)) return false;
      if (!child->is_dropped) {
        dependents.Add(DescribeConstraint(edit, child->table, constraint.name), needed);
      }
      return true;
    }));
  }
  return {};
}

Result<std::vector<Reference>> ReferencesTo(Edit& edit, const Draft& draft) {
  std::vector<Reference> references;
  for (const std::string& name : draft.table.children) {
    WINNOW_ASSIGN(Draft* const child, edit.Open(name));
    for (ConstraintDefinition& constraint : child->table.constraints) {
      if (constraint.parent == draft.stored_name()) references.push_back({child, &constraint});
    }
  }
  return references;
}

bool HaveSameKeys(SqlType left, SqlType right) {
  const auto family = [](SqlType type) -> SqlType {
    if (type.Is(TypeId::kInt2) || type.Is(TypeId::kInt4)) return {TypeId::kInt8};
    return type.Is(TypeId::kVarchar) ? SqlType{TypeId::kText} : type.unmodified();
  };
  return family(left) == family(right);
}

}  // namespace winnow::pg::define
