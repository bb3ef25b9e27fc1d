// CREATE SCHEMA and CREATE EXTENSION.
#include <algorithm>

#include "sql/postgres/define/names.h"
#include "sql/postgres/define/statements.h"
#include "sql/postgres/tables/stored_definition.h"

namespace winnow::pg::define {
namespace {

// False if another transaction has just made it.
Result<bool> CreateRecord(Edit& edit, const std::string& stored_name, Schema record) {
  const Result<Table> created = edit.transaction().CreateTable(stored_name, std::move(record));
  if (!created && created.error().code != ErrorCode::kExists) return Fail(created.error());
  return created.has_value();
}

Result<void> AlreadyExists(Edit& edit, bool may_exist, const char* state, std::string_view kind,
                           std::string_view name) {
  if (!may_exist) return Raise(state, "{} \"{}\" already exists", kind, name);
  edit.Notice(Raise(state, "{} \"{}\" already exists, skipping", kind, name));
  return {};
}

Result<void> CheckVersion(const ExtensionDefinition& extension, std::string_view version) {
  if (version.empty() || version == extension.version) return {};
  return Raise("22023",
               R"(extension "{}" has no installation script nor update path for version "{}")",
               extension.name, version);
}

}  // namespace

Result<void> WriteSchemaRecord(Edit& edit, const SchemaDefinition& schema) {
  const std::string stored_name = SchemaTableName(schema.name);
  const Schema record = SchemaRecord(schema);
  WINNOW_ASSIGN(const bool is_new, CreateRecord(edit, stored_name, record));
  if (is_new) return {};
  return edit.transaction().AlterTable(stored_name, [&](TableDefinition& table) -> Result<void> {
    if (table.schema.keeper != Keeper::kSql) return NameIsTaken(stored_name);
    table.schema.notes = record.notes;
    return {};
  });
}

std::optional<ExtensionDefinition> FindCreatedExtension(const Context& context,
                                                        std::string_view name) {
  for (ExtensionDefinition& extension : AllExtensions(context)) {
    if (extension.name == name && !extension.schema.empty()) return std::move(extension);
  }
  return std::nullopt;
}

Result<void> Apply(Edit& edit, const CreateSchema& statement) {
  const std::string& name = statement.name;
  if (name.starts_with("pg_")) {
    return Raise({.state = "42939", .detail = "The prefix \"pg_\" is reserved for system schemas."},
                 fmt::format("unacceptable schema name \"{}\"", name));
  }
  if (name != "information_schema" && !FindSchema(edit.context(), name)) {
    if (name == kPublicSchema) return WriteSchemaRecord(edit, {name, kPublicSchemaOid});
    WINNOW_ASSIGN(const Oid oid, edit.NewOid());
    WINNOW_ASSIGN(const bool is_new,
                  CreateRecord(edit, SchemaTableName(name), SchemaRecord({name, oid})));
    if (is_new) return {};
  }
  return AlreadyExists(edit, statement.if_not_exists, "42P06", "schema", name);
}

Result<void> Apply(Edit& edit, const CreateExtension& statement) {
  const std::vector<ExtensionDefinition> known = AllExtensions(edit.context());
  const auto extension = std::ranges::find(known, statement.name, &ExtensionDefinition::name);
  if (extension == known.end()) {
    return Raise({.state = "0A000", .detail = "The extensions here are vector and pg_prewarm."},
                 fmt::format("extension \"{}\" is not available", statement.name));
  }
  if (extension->schema.empty()) {
    WINNOW_TRY(CheckVersion(*extension, statement.version));
    WINNOW_ASSIGN(const std::string schema, LockSchemaForNew(edit, statement.schema));
    WINNOW_ASSIGN(const bool is_new,
                  CreateRecord(edit, ExtensionTableName(statement.name), ExtensionRecord(schema)));
    if (is_new) return {};
  }
  return AlreadyExists(edit, statement.if_not_exists, "42710", "extension", statement.name);
}

Result<void> Apply(Edit& edit, const AlterExtension& statement) {
  const auto extension = FindCreatedExtension(edit.context(), statement.name);
  if (!extension) return Raise("42704", "extension \"{}\" does not exist", statement.name);
  WINNOW_TRY(CheckVersion(*extension, statement.version));
  edit.Notice(Raise("00000", R"(version "{}" of extension "{}" is already installed)",
                    extension->version, extension->name));
  return {};
}

}  // namespace winnow::pg::define
