#include "sql/postgres/tables/definitions.h"

#include <algorithm>
#include <span>

#include "sql/postgres/tables/stored_definition.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

Oid LargestOidOf(const Definition& table) {
  Oid largest = table.oid;
  for (const IndexDefinition& index : table.indexes) largest = std::max(largest, index.oid);
  for (const ConstraintDefinition& constraint : table.constraints) {
    largest = std::max(largest, constraint.oid);
  }
  for (const ColumnDefinition& column : table.columns) {
    if (column.sequence) largest = std::max(largest, column.sequence->oid);
  }
  return largest;
}

bool IsSchemaTable(const Table& table) {
  return IsHidden(table) && table->name.ends_with('.') && !table->name.starts_with('.');
}

// Null if there is none.
Result<SharedDefinition> FindTableInSchema(const Context& context, std::string_view schema,
                                           std::string_view name) {
  const std::string stored_name = StoredName(schema, name);
  Table table = context.FindTable(stored_name);
  // Other doors do not escape their names.
  if (table == nullptr && schema == kPublicSchema && stored_name != name) {
    table = context.FindTable(name);
  }
  if (table == nullptr || IsHidden(table)) return nullptr;
  WINNOW_ASSIGN(SharedDefinition found, context.definitions().Of(table));
  return found->schema == schema && found->name == name ? found : nullptr;
}

Failure NoSuchRelation(std::string_view schema, std::string_view name) {
  return Raise("42P01", "relation \"{}{}{}\" does not exist", schema, schema.empty() ? "" : ".",
               name);
}

}  // namespace

Result<SharedDefinition> Definitions::Of(const Table& table) {
  constexpr std::size_t kSweptMin = 64;
  const std::scoped_lock lock(mutex_);
  if (const auto known = latest_.find(table->id);
      known != latest_.end() && known->second->table == table) {
    return known->second;
  }
  WINNOW_ASSIGN(Definition definition,
                IsDeclared(table->schema) ? LoadDefinition(table) : DeriveDefinition(table));
  if (latest_.size() >= sweep_at_) {
    // The store has let go of the tables that have been dropped.
    std::erase_if(latest_, [](const auto& entry) { return entry.second->table.use_count() == 1; });
    sweep_at_ = 2 * latest_.size() + kSweptMin;
  }
  return latest_[table->id] = std::make_shared<const Definition>(std::move(definition));
}

Result<Oid> Definitions::NewOid(const Context& context) {
  const std::scoped_lock lock(mutex_);
  if (last_oid_ == 0) {
    Oid largest = kFirstUserOid;
    for (const Table& table : context.store().Tables()) {
      if (IsSchemaTable(table)) largest = std::max(largest, ReadSchemaRecord(table->schema).oid);
      if (!IsDeclared(table->schema)) continue;
      WINNOW_ASSIGN(const Definition definition, LoadDefinition(table));
      largest = std::max(largest, LargestOidOf(definition));
    }
    last_oid_ = largest;
  }
  return ++last_oid_;
}

std::string StoredName(std::string_view schema, std::string_view name) {
  return schema == kPublicSchema ? EscapeName(name) : SchemaTableName(schema) + EscapeName(name);
}

Result<SharedDefinition> FindDefinition(const Context& context, std::string_view schema,
                                        std::string_view name) {
  if (!schema.empty()) return FindTableInSchema(context, schema, name);
  for (const std::string& searched : context.search_path()) {
    WINNOW_ASSIGN(SharedDefinition found, FindTableInSchema(context, searched, name));
    if (found != nullptr) return found;
  }
  return nullptr;
}

Result<SharedDefinition> GetDefinition(const Context& context, std::string_view schema,
                                       std::string_view name) {
  WINNOW_ASSIGN(SharedDefinition found, FindDefinition(context, schema, name));
  if (found == nullptr) return NoSuchRelation(schema, name);
  return found;
}

Result<std::vector<SharedDefinition>> AllDefinitions(const Context& context) {
  std::vector<SharedDefinition> all;
  for (const Table& table : context.Tables()) {
    if (IsHidden(table)) continue;
    WINNOW_ASSIGN(all.emplace_back(), context.definitions().Of(table));
  }
  return all;
}

const SequenceDefinition& NamedRelation::sequence() const {
  return *table->columns[position].sequence;
}

const std::string& NamedRelation::name() const {
  if (kind == Kind::kTable) return table->name;
  return kind == Kind::kIndex ? index().name : sequence().name;
}

Oid NamedRelation::oid() const {
  if (kind == Kind::kTable) return table->oid;
  return kind == Kind::kIndex ? index().oid : sequence().oid;
}

std::vector<NamedRelation> RelationsOf(const SharedDefinition& table) {
  std::vector<NamedRelation> relations = {{NamedRelation::Kind::kTable, table}};
  for (std::size_t i = 0; i < table->indexes.size(); ++i) {
    relations.push_back({NamedRelation::Kind::kIndex, table, i});
  }
  for (std::size_t i = 0; i < table->columns.size(); ++i) {
    if (table->columns[i].sequence) relations.push_back({NamedRelation::Kind::kSequence, table, i});
  }
  return relations;
}

Result<std::optional<NamedRelation>> FindRelation(const Context& context, std::string_view schema,
                                                  std::string_view name) {
  const std::string named(schema);
  for (const std::string& searched :
       schema.empty() ? std::span(context.search_path()) : std::span(&named, 1)) {
    WINNOW_ASSIGN(const SharedDefinition found, FindTableInSchema(context, searched, name));
    if (found != nullptr) return NamedRelation{NamedRelation::Kind::kTable, found};
    WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
    for (const SharedDefinition& table : tables) {
      if (table->schema != searched) continue;
      for (NamedRelation& relation : RelationsOf(table)) {
        if (relation.name() == name) return std::move(relation);
      }
    }
  }
  return std::nullopt;
}

Result<std::optional<NamedRelation>> FindRelation(const Context& context, Oid oid) {
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
  for (const SharedDefinition& table : tables) {
    for (NamedRelation& relation : RelationsOf(table)) {
      if (relation.oid() == oid) return std::move(relation);
    }
  }
  return std::nullopt;
}

std::vector<SchemaDefinition> AllSchemas(const Context& context) {
  std::vector<SchemaDefinition> schemas;
  if (const auto usual = FindSchema(context, kPublicSchema)) schemas.push_back(*usual);
  for (const Table& table : context.Tables()) {
    if (!IsSchemaTable(table)) continue;
    SchemaDefinition schema = ReadSchemaRecord(table->schema);
    if (schema.name != kPublicSchema) schemas.push_back(std::move(schema));
  }
  return schemas;
}

std::optional<SchemaDefinition> FindSchema(const Context& context, std::string_view name) {
  const Table record = context.FindTable(SchemaTableName(name));
  if (record == nullptr || !IsHidden(record)) {
    if (name != kPublicSchema) return std::nullopt;
    return SchemaDefinition{std::string(name), kPublicSchemaOid, "standard public schema"};
  }
  SchemaDefinition schema = ReadSchemaRecord(record->schema);
  if (schema.oid == 0) return std::nullopt;
  return schema;
}

std::optional<std::string> CurrentSchema(const Context& context) {
  for (const std::string& schema : context.search_path()) {
    if (FindSchema(context, schema)) return schema;
  }
  return std::nullopt;
}

std::vector<ExtensionDefinition> AllExtensions(const Context& context) {
  std::vector<ExtensionDefinition> extensions = {
      {"vector", "0.8.1", "vector data type and ivfflat and hnsw access methods",
       kFirstUserOid - 1},
      {"pg_prewarm", "1.2", "prewarm relation data", kFirstUserOid - 2}};
  for (ExtensionDefinition& extension : extensions) {
    const Table record = context.FindTable(ExtensionTableName(extension.name));
    if (record != nullptr) extension.schema = ReadExtensionRecord(record->schema);
  }
  return extensions;
}

}  // namespace winnow::pg
