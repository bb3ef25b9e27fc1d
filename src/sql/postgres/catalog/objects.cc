#include "sql/postgres/catalog/objects.h"

#include <algorithm>
#include <cassert>

#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/syntax/parser.h"
#include "store/store.h"

namespace winnow::pg::catalog {
namespace {

constexpr Oid kInformationSchemaOid = 13000;
constexpr Oid kArrayInputOid = 750;
constexpr Oid kFirstInputFunctionOid = 10000;

std::vector<SharedDefinition> DefineVirtualTables() {
  std::vector<SharedDefinition> definitions;
  for (const VirtualTable& table : AllVirtualTables()) {
    auto definition = std::make_shared<Definition>();
    definition->schema = table.schema;
    definition->name = table.name;
    definition->oid = table.oid;
    definition->is_read_only = true;
    for (const VirtualColumn& column : table.columns) {
      definition->columns.push_back(
          {std::string(column.name), column.type, ++definition->last_number});
    }
    definitions.push_back(std::move(definition));
  }
  return definitions;
}

bool HasGraph(const IndexDefinition& index) {
  return index.place &&
         (index.method == IndexMethod::kHnsw || index.method == IndexMethod::kIvfflat);
}

}  // namespace

std::vector<SchemaDefinition> SchemasWithBuiltIn(const Context& context) {
  std::vector<SchemaDefinition> schemas = AllSchemas(context);
  schemas.push_back({std::string(kSystemSchema), kSystemSchemaOid, "system catalog schema"});
  schemas.push_back({std::string(kInformationSchema), kInformationSchemaOid});
  return schemas;
}

bool IsOnPath(const Context& context, std::string_view schema) {
  return schema == kSystemSchema || std::ranges::count(context.search_path(), schema) > 0;
}

Result<Directory> Directory::Of(const Context& context) {
  static const std::vector<SharedDefinition> built_in = DefineVirtualTables();
  WINNOW_ASSIGN(const std::vector<SharedDefinition> stored, AllDefinitions(context));
  Directory directory;
  directory.schemas_ = SchemasWithBuiltIn(context);
  directory.tables_ = built_in;
  directory.tables_.insert(directory.tables_.end(), stored.begin(), stored.end());
  for (const SharedDefinition& table : directory.tables_) {
    for (NamedRelation& relation : RelationsOf(table)) {
      const Oid oid = relation.oid();
      directory.relations_.emplace(oid, std::move(relation));
    }
    for (const ConstraintDefinition& constraint : table->constraints) {
      directory.owners_of_constraints_.emplace(constraint.oid, table.get());
    }
  }
  std::vector<std::string> path = context.search_path();
  path.emplace(path.begin(), kSystemSchema);
  for (const std::string& schema : path) {
    for (const auto& [oid, relation] : directory.relations_) {
      if (relation.table->schema == schema) directory.by_bare_name_.emplace(relation.name(), oid);
    }
  }
  return directory;
}

const NamedRelation* Directory::Find(Oid oid) const {
  const auto found = relations_.find(oid);
  return found == relations_.end() ? nullptr : &found->second;
}

const Definition* Directory::OwnerOfConstraint(Oid oid) const {
  const auto found = owners_of_constraints_.find(oid);
  return found == owners_of_constraints_.end() ? nullptr : found->second;
}

const Definition& Directory::ParentOf(const ConstraintDefinition& foreign_key) const {
  const NamedRelation* index = Find(foreign_key.index);
  assert(index != nullptr);
  return *index->table;
}

Oid Directory::OidOfSchema(std::string_view name) const {
  const auto found = std::ranges::find(schemas_, name, &SchemaDefinition::name);
  return found == schemas_.end() ? 0 : found->oid;
}

bool Directory::IsVisible(const NamedRelation& relation) const {
  const auto found = by_bare_name_.find(relation.name());
  return found != by_bare_name_.end() && found->second == relation.oid();
}

std::string Directory::NameOf(const NamedRelation& relation) const {
  if (IsVisible(relation)) return QuoteIdentifier(relation.name());
  return QuoteQualified(relation.table->schema, relation.name());
}

std::string QuoteQualified(std::string_view schema, std::string_view name) {
  return QuoteIdentifier(schema) + '.' + QuoteIdentifier(name);
}

SchemaDefinition SchemaOfExtensionTypes(const Context& context) {
  for (const ExtensionDefinition& extension : AllExtensions(context)) {
    if (extension.name != "vector" || extension.schema.empty()) continue;
    if (std::optional<SchemaDefinition> schema = FindSchema(context, extension.schema)) {
      return std::move(*schema);
    }
  }
  return {std::string(kPublicSchema), kPublicSchemaOid};
}

std::string NameOfType(const Context& context, SqlType type) {
  if (!InfoOf(type.id).is_of_extension) return NameOf(type);
  const std::string schema = SchemaOfExtensionTypes(context).name;
  return IsOnPath(context, schema) ? NameOf(type) : QuoteIdentifier(schema) + '.' + NameOf(type);
}

Oid InputFunctionOf(SqlType type) {
  return type.is_array ? kArrayInputOid : kFirstInputFunctionOid + static_cast<Oid>(type.id);
}

Oid CollationOf(SqlType type) {
  if (type.id == TypeId::kName) return kCCollationOid;
  return InfoOf(type.id).category == 'S' ? kDefaultCollationOid : 0;
}

char ToastingOf(SqlType type) {
  const TypeInfo& info = InfoOf(type.id);
  if (type.is_array) return 'x';
  if (info.length != -1 || type.id == TypeId::kTsquery || type.id == TypeId::kInt2Vector)
    return 'p';
  if (type.id == TypeId::kNumeric) return 'm';
  return info.is_of_extension ? 'e' : 'x';
}

RelationSize SizeOf(const Context& context, const NamedRelation& relation) {
  const Definition& table = *relation.table;
  if (table.table == nullptr || relation.kind == NamedRelation::Kind::kSequence) return {};
  const Result<TableStatus> status = context.store().Status(table.stored_name());
  if (!status) return {};
  const auto graphs = static_cast<std::uint64_t>(std::ranges::count_if(table.indexes, HasGraph));
  if (relation.kind == NamedRelation::Kind::kIndex) {
    return {status->rows, HasGraph(relation.index()) ? status->index_bytes / graphs : 0};
  }
  const std::uint64_t index_bytes = graphs == 0 ? 0 : status->index_bytes;
  return {status->rows, status->disk_bytes + status->tail_bytes - index_bytes, index_bytes};
}

std::vector<Description> AllDescriptions(const Context& context, const Directory& directory) {
  std::vector<Description> all;
  const auto add = [&](Oid object, Oid catalog, std::string_view text, std::int16_t column = 0) {
    if (!text.empty()) all.push_back({object, catalog, column, std::string(text)});
  };
  for (const SchemaDefinition& schema : directory.schemas()) {
    add(schema.oid, kPgNamespaceOid, schema.comment);
  }
  for (const ExtensionDefinition& extension : AllExtensions(context)) {
    if (!extension.schema.empty()) add(extension.oid, kPgExtensionOid, extension.description);
  }
  for (const SharedDefinition& table : directory.tables()) {
    add(table->oid, kPgClassOid, table->comment);
    for (const ColumnDefinition& column : table->columns) {
      add(table->oid, kPgClassOid, column.comment, column.number);
    }
    for (const IndexDefinition& index : table->indexes) add(index.oid, kPgClassOid, index.comment);
    for (const ConstraintDefinition& constraint : table->constraints) {
      add(constraint.oid, kPgConstraintOid, constraint.comment);
    }
  }
  return all;
}

}  // namespace winnow::pg::catalog
