// The catalogs of types, collations and text search configurations.
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/functions/text_configurations.h"

namespace winnow::pg::catalog {
namespace {

Oid ElementOidOf(SqlType type) {
  if (type.Is(TypeId::kName)) return OidOf({TypeId::kChar});
  return ElementOf(type) == type ? 0 : OidOf(ElementOf(type));
}

Row TypeRow(const VirtualTable& self, SqlType type, Oid schema) {
  const TypeInfo& info = InfoOf(type.id);
  const int length = type.is_array ? -1 : info.length;
  const bool is_pseudo = type.id == TypeId::kUnknown || type.id == TypeId::kVoid;
  return RowOf(self, {{"oid", OidOf(type)},
                      {"typname", fmt::format("{}{}", type.is_array ? "_" : "", info.name)},
                      {"typnamespace", schema},
                      {"typlen", length},
                      {"typbyval", length > 0 && length <= 8},
                      {"typtype", is_pseudo ? 'p' : 'b'},
                      {"typcategory", type.is_array ? 'A' : info.category},
                      {"typispreferred", !type.is_array && info.is_preferred},
                      {"typelem", ElementOidOf(type)},
                      {"typarray", type.is_array ? 0 : info.array_oid},
                      {"typinput", InputFunctionOf(type)},
                      {"typstorage", ToastingOf(type)},
                      {"typcollation", CollationOf(type)}});
}

Listed ListTypes(const VirtualTable& self, Context& context) {
  const Oid extension_schema = SchemaOfExtensionTypes(context).oid;
  std::vector<Row> rows;
  for (const TypeInfo& info : AllTypes()) {
    const Oid schema = info.is_of_extension ? extension_schema : kSystemSchemaOid;
    rows.push_back(TypeRow(self, {info.id}, schema));
    if (info.array_oid != 0) rows.push_back(TypeRow(self, {info.id, true}, schema));
  }
  return rows;
}

Listed ListCollations(const VirtualTable& self, Context& /*context*/) {
  return std::vector<Row>{
      RowOf(self, {{"oid", kDefaultCollationOid}, {"collname", "default"}, {"collprovider", 'd'}}),
      RowOf(self, {{"oid", kCCollationOid}, {"collname", "C"}}),
      RowOf(self, {{"oid", kCCollationOid + 1}, {"collname", "POSIX"}})};
}

Listed ListTextConfigurations(const VirtualTable& self, Context& /*context*/) {
  std::vector<Row> rows;
  for (const TextConfiguration& configuration : TextConfigurations()) {
    rows.push_back(RowOf(self, {{"oid", configuration.oid}, {"cfgname", configuration.name}}));
  }
  return rows;
}

}  // namespace

std::vector<VirtualTable> TypeTables() {
  return {
      DeclareTable(kSystemSchema, "pg_type", 1247,
                   "oid:oid typname typnamespace:oid typowner:oid=10 typlen:int2 typbyval:bool "
                   "typtype:char typcategory:char typispreferred:bool typisdefined:bool=t "
                   "typdelim:char=, typrelid:oid=0 typelem:oid typarray:oid typinput:regproc "
                   "typstorage:char typnotnull:bool=f typbasetype:oid=0 typtypmod:int4=-1 "
                   "typndims:int4=0 typcollation:oid typdefault:text typacl:_text",
                   ListTypes),
      DeclareTable(kSystemSchema, "pg_collation", 3456,
                   "oid:oid collname collnamespace:oid=11 collowner:oid=10 collprovider:char=c "
                   "collisdeterministic:bool=t collencoding:int4=-1 collcollate:text=C "
                   "collctype:text=C colllocale:text collicurules:text collversion:text",
                   ListCollations),
      DeclareTable(kSystemSchema, "pg_ts_config", 3602,
                   "oid:oid cfgname cfgnamespace:oid=11 cfgowner:oid=10", ListTextConfigurations),
  };
}

}  // namespace winnow::pg::catalog
