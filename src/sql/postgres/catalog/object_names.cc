// The text of regclass and its like.
#include <algorithm>
#include <array>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/functions/text_configurations.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

std::string NameAsWritten(std::string_view schema, std::string_view name) {
  return schema.empty() ? std::string(name) : fmt::format("{}.{}", schema, name);
}

Result<Oid> OidOfSchemaNamed(const Context& context, std::string_view name) {
  for (const SchemaDefinition& schema : catalog::SchemasWithBuiltIn(context)) {
    if (schema.name == name) return schema.oid;
  }
  return Raise("3F000", "schema \"{}\" does not exist", name);
}

Result<Oid> OidOfRelationNamed(const Context& context, const QualifiedName& name) {
  if (const VirtualTable* table = FindVirtualTable(name.schema, name.name)) return table->oid;
  WINNOW_ASSIGN(const std::optional<NamedRelation> relation,
                FindRelation(context, name.schema, name.name));
  if (relation) return relation->oid();
  return Raise("42P01", "relation \"{}\" does not exist", NameAsWritten(name.schema, name.name));
}

Result<Oid> OidOfTypeNamed(const Context& context, std::string_view text) {
  Result<TypeName> name = ParseTypeName(text);
  if (!name) return Raise("42601", "{}", name.error().message);
  std::optional<SqlType> type =
      name->name == "char" ? SqlType{TypeId::kChar} : FindType(name->name);
  if (type && !name->schema.empty()) {
    const bool is_of_extension = InfoOf(type->id).is_of_extension;
    if (name->schema != (is_of_extension ? catalog::SchemaOfExtensionTypes(context).name
                                         : std::string(catalog::kSystemSchema))) {
      type.reset();
    }
  }
  const Oid oid = type ? OidOf(name->is_array ? type->array() : *type) : 0;
  if (oid != 0) return oid;
  return Raise("42704", "type \"{}{}\" does not exist", NameAsWritten(name->schema, name->name),
               name->is_array ? "[]" : "");
}

// The only functions with numbers are those that pg_type names.
std::vector<std::pair<Oid, std::string>> InputFunctions() {
  using enum TypeId;
  constexpr std::array kWithUnderscore = {
      kNumeric,     kUuid,     kJson, kJsonb,  kJsonpath, kDate,    kTime,      kTimestamp,
      kTimestampTz, kInterval, kBit,  kVarbit, kVector,   kHalfvec, kSparsevec, kVoid};
  std::vector<std::pair<Oid, std::string>> functions;
  functions.emplace_back(catalog::InputFunctionOf({kText, true}), "array_in");
  for (const TypeInfo& type : AllTypes()) {
    const bool has_underscore = std::ranges::count(kWithUnderscore, type.id) > 0;
    functions.emplace_back(catalog::InputFunctionOf({type.id}),
                           fmt::format("{}{}in", type.name, has_underscore ? "_" : ""));
  }
  return functions;
}

}  // namespace

Result<Oid> OidOfName(const Context& context, TypeId kind, std::string_view name) {
  if (kind == TypeId::kRegtype) return OidOfTypeNamed(context, name);
  WINNOW_ASSIGN(const QualifiedName parsed, ParseQualifiedName(name));
  if (kind == TypeId::kRegclass) return OidOfRelationNamed(context, parsed);
  const std::string written = NameAsWritten(parsed.schema, parsed.name);
  if (kind == TypeId::kRegnamespace) return OidOfSchemaNamed(context, written);
  if (kind == TypeId::kRegconfig) {
    if (const TextConfiguration* found = FindTextConfiguration(written)) return found->oid;
    return Raise("42704", "text search configuration \"{}\" does not exist", written);
  }
  for (const auto& [oid, function] : InputFunctions()) {
    if (function == parsed.name) return oid;
  }
  return Unsupported("regproc of anything but a type's input function");
}

void ObjectNames::Forget() {
  const std::scoped_lock lock(mutex_);
  relations_.clear();
}

std::optional<std::string> ObjectNames::NameOfRelation(const Context& context, Oid oid) {
  const std::scoped_lock lock(mutex_);
  if (relations_.empty()) {
    const Result<catalog::Directory> directory = catalog::Directory::Of(context);
    if (!directory) return std::nullopt;
    for (const auto& [number, relation] : directory->relations()) {
      relations_.emplace(number, directory->NameOf(relation));
    }
  }
  const auto found = relations_.find(oid);
  return found == relations_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> ObjectNames::NameOfOid(const Context& context, TypeId kind, Oid oid) {
  if (kind == TypeId::kRegtype) {
    if (const std::optional<SqlType> type = TypeOfOid(oid)) {
      return catalog::NameOfType(context, *type);
    }
  } else if (kind == TypeId::kRegclass) {
    return NameOfRelation(context, oid);
  } else if (kind == TypeId::kRegnamespace) {
    for (const SchemaDefinition& schema : catalog::SchemasWithBuiltIn(context)) {
      if (schema.oid == oid) return QuoteIdentifier(schema.name);
    }
  } else if (kind == TypeId::kRegconfig) {
    if (const TextConfiguration* found = FindTextConfiguration(oid))
      return std::string(found->name);
  } else {
    for (const auto& [number, function] : InputFunctions()) {
      if (number == oid) return function;
    }
  }
  return std::nullopt;
}

}  // namespace winnow::pg
