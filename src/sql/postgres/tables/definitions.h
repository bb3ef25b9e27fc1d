// Finding tables, schemas and the rest by name.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg {

inline constexpr std::string_view kPublicSchema = "public";
inline constexpr Oid kPublicSchemaOid = 2200;
// What users make is numbered from here. The numbers below are free for what is built in.
inline constexpr Oid kFirstUserOid = 20000;

// The definitions of one store's tables. Any thread may use it.
class Definitions {
 public:
  // Of a table that is not hidden. Fails if what is stored with it cannot be read.
  Result<SharedDefinition> Of(const Table& table);

  // A number that nothing in the store has, nor has had since it was opened.
  Result<Oid> NewOid(const Context& context);

 private:
  std::mutex mutex_;
  std::map<TableId, SharedDefinition> latest_;
  std::size_t sweep_at_ = 0;
  Oid last_oid_ = 0;
};

// The engine's name: `name` in public, and else `schema.name`. A dot, a backslash or a control
// character in either is escaped, so hidden tables can have names that begin or end with a dot.
std::string StoredName(std::string_view schema, std::string_view name);
inline bool IsHidden(const Table& table) { return table->schema.keeper == Keeper::kSql; }

// In all of these, an empty `schema` means the search path. None knows of pg_catalog's tables.

// Null if there is none.
Result<SharedDefinition> FindDefinition(const Context& context, std::string_view schema,
                                        std::string_view name);
// 42P01 if there is none.
Result<SharedDefinition> GetDefinition(const Context& context, std::string_view schema,
                                       std::string_view name);
// Of every table that is not hidden, in the order of the engine's names.
Result<std::vector<SharedDefinition>> AllDefinitions(const Context& context);

// What pg_class has a row for. They share the names of a schema.
struct NamedRelation {
  enum class Kind : std::uint8_t { kTable, kIndex, kSequence };

  Kind kind = Kind::kTable;
  SharedDefinition table;    // Itself, or its owner.
  std::size_t position = 0;  // In `indexes`, or of a sequence in `columns`.

  [[nodiscard]] const IndexDefinition& index() const { return table->indexes[position]; }
  [[nodiscard]] const SequenceDefinition& sequence() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] Oid oid() const;
};

// The table, and then its indexes and sequences.
std::vector<NamedRelation> RelationsOf(const SharedDefinition& table);
Result<std::optional<NamedRelation>> FindRelation(const Context& context, std::string_view schema,
                                                  std::string_view name);
Result<std::optional<NamedRelation>> FindRelation(const Context& context, Oid oid);

struct SchemaDefinition {
  std::string name;
  Oid oid = 0;
  std::string comment = {};
};

// Public, unless it has been dropped, and those that users have made.
std::vector<SchemaDefinition> AllSchemas(const Context& context);
std::optional<SchemaDefinition> FindSchema(const Context& context, std::string_view name);
// The first of the search path that exists.
std::optional<std::string> CurrentSchema(const Context& context);

struct ExtensionDefinition {
  std::string_view name;
  std::string_view version;
  std::string_view description;
  Oid oid = 0;
  std::string schema = {};  // Empty unless it has been created.
};

// All that CREATE EXTENSION knows.
std::vector<ExtensionDefinition> AllExtensions(const Context& context);

}  // namespace winnow::pg
