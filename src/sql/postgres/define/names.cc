#include "sql/postgres/define/names.h"

#include <algorithm>

#include "base/text.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/stored_definition.h"

namespace winnow::pg::define {
namespace {

bool HasRelationNamed(const Definition& table, std::string_view name) {
  return table.name == name || table.FindIndex(name) != nullptr ||
         std::ranges::any_of(table.columns, [&](const ColumnDefinition& column) {
           return column.sequence && column.sequence->name == name;
         });
}

// The longer of the first two gives way.
std::string JoinName(std::string_view table, std::string_view columns, std::string_view label) {
  const std::size_t room = kNameBytesMax - label.size() - (columns.empty() ? 1 : 2);
  std::size_t table_bytes = table.size();
  std::size_t column_bytes = columns.size();
  while (table_bytes + column_bytes > room) {
    --(table_bytes > column_bytes ? table_bytes : column_bytes);
  }
  return fmt::format("{}{}{}_{}", Shortened(table, table_bytes), columns.empty() ? "" : "_",
                     Shortened(columns, column_bytes), label);
}

Failure NoSuchSchema(std::string_view name) {
  return Raise("3F000", "schema \"{}\" does not exist", name);
}

}  // namespace

std::string Dotted(const QualifiedName& name) {
  return name.schema.empty() ? name.name : name.schema + "." + name.name;
}

std::string VisibleName(const Context& context, std::string_view schema, std::string_view name) {
  const bool is_visible = std::ranges::count(context.search_path(), schema) != 0;
  return (is_visible ? "" : QuoteIdentifier(schema) + ".") + QuoteIdentifier(name);
}

Result<void> CheckSchemaOf(const Context& context, const QualifiedName& name) {
  if (name.schema.empty() || name.schema == "pg_catalog" || FindSchema(context, name.schema)) {
    return {};
  }
  return NoSuchSchema(name.schema);
}

Result<NamedRelation> GetRelation(const Context& context, const QualifiedName& name) {
  WINNOW_ASSIGN(std::optional<NamedRelation> found, FindRelation(context, name.schema, name.name));
  if (found) return std::move(*found);
  WINNOW_TRY(CheckSchemaOf(context, name));
  return Raise("42P01", "relation \"{}\" does not exist", Dotted(name));
}

Result<NamedRelation> GetRelation(const Context& context, const QualifiedName& name,
                                  NamedRelation::Kind kind) {
  WINNOW_ASSIGN(NamedRelation found, GetRelation(context, name));
  if (found.kind == kind) return found;
  return Raise("42809", "\"{}\" is not {}", name.name,
               kind == NamedRelation::Kind::kTable ? "a table" : "an index");
}

Result<std::size_t> GetColumn(const Definition& table, std::string_view name) {
  if (const std::optional<std::size_t> column = table.FindColumn(name)) return *column;
  return Raise("42703", R"(column "{}" of relation "{}" does not exist)", name, table.name);
}

Result<std::string> LockSchemaForNew(Edit& edit, std::string_view written) {
  if (written == "pg_catalog" || written == "information_schema") {
    return Raise("42501", "permission denied for schema {}", written);
  }
  if (written == "pg_temp") return Unsupported("a temporary table");
  const std::optional<std::string> schema =
      written.empty() ? CurrentSchema(edit.context()) : std::string(written);
  if (!schema) return Raise("3F000", "no schema has been selected to create in");
  if (!FindSchema(edit.context(), *schema)) return NoSuchSchema(*schema);
  const std::string record = SchemaTableName(*schema);
  if (edit.context().FindTable(record) == nullptr) return *schema;
  const Result<Table> held = edit.transaction().OpenForWriting(record);
  if (held) return *schema;
  return held.error().code == ErrorCode::kNotFound ? NoSuchSchema(*schema) : Fail(held.error());
}

Result<bool> ReserveName(Edit& edit, std::string_view schema, std::string_view name) {
  for (const Draft& draft : edit.drafts()) {
    if (draft.table.schema == schema && HasRelationNamed(draft.table, name)) return false;
  }
  WINNOW_ASSIGN(const std::optional<NamedRelation> found,
                FindRelation(edit.context(), schema, name));
  if (found) return false;
  WINNOW_TRY(edit.transaction().LockToken("name " + StoredName(schema, name), false));
  return true;
}

Result<void> ClaimName(Edit& edit, std::string_view schema, std::string_view name) {
  WINNOW_ASSIGN(const bool is_free, ReserveName(edit, schema, name));
  if (!is_free) return NameIsTaken(name);
  return {};
}

Failure NameIsTaken(std::string_view name, std::string_view sequel) {
  return Raise("42P07", "relation \"{}\" already exists{}", name, sequel);
}

Result<std::string> ChooseName(Edit& edit, const Definition& table,
                               const std::vector<std::string>& columns, std::string_view label,
                               bool is_relation) {
  std::string joined;
  for (const std::string& column : columns) joined.append(joined.empty() ? "" : "_").append(column);
  for (std::size_t number = 0;; ++number) {
    std::string name = JoinName(table.name, joined,
                                std::string(label) + (number == 0 ? "" : std::to_string(number)));
    if (table.FindConstraint(name) != nullptr) continue;
    if (!is_relation) return name;
    WINNOW_ASSIGN(const bool is_free, ReserveName(edit, table.schema, name));
    if (is_free) return name;
  }
}

}  // namespace winnow::pg::define
