// What the catalogs list: users' objects and built-in ones together, with their numbers and names.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/tables/definitions.h"

namespace winnow::pg::catalog {

inline constexpr std::string_view kSystemSchema = "pg_catalog";
inline constexpr std::string_view kInformationSchema = "information_schema";

// PostgreSQL's own numbers. The tables' declarations repeat some as their columns' usual values.
inline constexpr Oid kOwnerOid = 10;
inline constexpr Oid kSystemSchemaOid = 11;
inline constexpr Oid kDefaultCollationOid = 100;
inline constexpr Oid kCCollationOid = 950;
inline constexpr Oid kPgClassOid = 1259;
inline constexpr Oid kPgConstraintOid = 2606;
inline constexpr Oid kPgNamespaceOid = 2615;
inline constexpr Oid kPgExtensionOid = 3079;
inline constexpr Oid kFirstViewOid = 12000;
inline constexpr std::uint64_t kBlockBytes = 8192;

inline bool IsView(const Definition& table) {
  return table.table == nullptr && table.oid >= kFirstViewOid;
}

std::vector<SchemaDefinition> SchemasWithBuiltIn(const Context& context);
bool IsOnPath(const Context& context, std::string_view schema);

// The relations and schemas that a session sees at one moment. A virtual table has a Definition
// with no engine table.
class Directory {
 public:
  static Result<Directory> Of(const Context& context);

  // Virtual ones first.
  [[nodiscard]] const std::vector<SharedDefinition>& tables() const { return tables_; }
  [[nodiscard]] const std::map<Oid, NamedRelation>& relations() const { return relations_; }
  [[nodiscard]] const std::vector<SchemaDefinition>& schemas() const { return schemas_; }

  // Null if there is none.
  [[nodiscard]] const NamedRelation* Find(Oid oid) const;
  [[nodiscard]] const Definition* OwnerOfConstraint(Oid oid) const;
  [[nodiscard]] const Definition& ParentOf(const ConstraintDefinition& foreign_key) const;
  [[nodiscard]] Oid OidOfSchema(std::string_view name) const;

  // Whether its bare name finds it.
  [[nodiscard]] bool IsVisible(const NamedRelation& relation) const;
  // Quoted, and after its schema unless it is visible.
  [[nodiscard]] std::string NameOf(const NamedRelation& relation) const;

 private:
  std::vector<SharedDefinition> tables_;
  std::vector<SchemaDefinition> schemas_;
  std::map<Oid, NamedRelation> relations_;
  std::map<Oid, const Definition*> owners_of_constraints_;
  std::map<std::string_view, Oid> by_bare_name_;
};

std::string QuoteQualified(std::string_view schema, std::string_view name);

// Where pgvector's types are, which exist even before the extension does.
SchemaDefinition SchemaOfExtensionTypes(const Context& context);
// As format_type() gives it: with its schema if that is not on the path.
std::string NameOfType(const Context& context, SqlType type);
// A made-up number, unless it is that of array_in.
Oid InputFunctionOf(SqlType type);
Oid CollationOf(SqlType type);
// As typstorage has it.
char ToastingOf(SqlType type);

struct RelationSize {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t index_bytes = 0;  // Of a table's indexes.
};

// As last committed. A table's vector indexes share its codes and graphs evenly, and other indexes
// count with its rows.
RelationSize SizeOf(const Context& context, const NamedRelation& relation);

struct Description {
  Oid object = 0;
  Oid catalog = 0;
  std::int16_t column = 0;
  std::string text = {};
};

std::vector<Description> AllDescriptions(const Context& context, const Directory& directory);

}  // namespace winnow::pg::catalog
