// How definitions, schemas and extensions are kept in the engine's tables.
#pragma once

#include <string>
#include <string_view>

#include "sql/postgres/tables/definition.h"
#include "sql/postgres/tables/definitions.h"

namespace winnow::pg {

// Puts all of it but its Table among the notes of `schema`, to which its places must refer.
void StoreDefinition(Definition definition, Schema& schema);
// Of a table that IsDeclared().
Result<Definition> LoadDefinition(const Table& table);
// Of any other.
Definition DeriveDefinition(const Table& table);

// As a part of a name in the engine. It has no control character, and no dot but after a backslash.
std::string EscapeName(std::string_view name);

// Of a hidden table with a key and one value.
Schema HiddenPairs(Type key, Type value);

// A schema and an extension are each a hidden table with no rows. Public needs none, and one with
// the oid 0 says that it has been dropped.
std::string SchemaTableName(std::string_view name);
Schema SchemaRecord(const SchemaDefinition& schema);
SchemaDefinition ReadSchemaRecord(const Schema& record);
std::string ExtensionTableName(std::string_view name);
Schema ExtensionRecord(std::string_view schema);
std::string ReadExtensionRecord(const Schema& record);

}  // namespace winnow::pg
