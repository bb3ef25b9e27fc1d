// The catalogs of indexes and constraints.
#include <fmt/format.h>

#include "sql/postgres/catalog/access_methods.h"
#include "sql/postgres/catalog/ddl_text.h"
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"

namespace winnow::pg::catalog {
namespace {

Row IndexRow(const VirtualTable& self, const Definition& table, const IndexDefinition& index) {
  std::vector<int> numbers;
  std::vector<Oid> collations;
  std::vector<Oid> classes;
  std::vector<int> orders;
  std::vector<std::string> expressions;
  for (const IndexKey& key : index.keys) {
    numbers.push_back(key.column ? table.columns[*key.column].number : 0);
    collations.push_back(CollationOf(key.type));
    classes.push_back(OidOfOperatorClass(index.method, key.operator_class));
    orders.push_back((key.is_descending ? 1 : 0) + (key.nulls_first ? 2 : 0));
    if (!key.column) expressions.push_back(key.expression);
  }
  for (const std::size_t column : index.included) numbers.push_back(table.columns[column].number);
  return RowOf(self, {{"indexrelid", index.oid},
                      {"indrelid", table.oid},
                      {"indnatts", numbers.size()},
                      {"indnkeyatts", index.keys.size()},
                      {"indisunique", index.is_unique},
                      {"indnullsnotdistinct", index.nulls_are_equal},
                      {"indisprimary", index.is_primary},
                      {"indkey", ArrayOf(numbers)},
                      {"indcollation", ArrayOf(collations)},
                      {"indclass", ArrayOf(classes)},
                      {"indoption", ArrayOf(orders)},
                      {"indexprs", TextOrNull(fmt::format("{}", fmt::join(expressions, ", ")))},
                      {"indpred", TextOrNull(index.predicate)}});
}

Listed ListIndexes(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : tables) {
    for (const IndexDefinition& index : table->indexes)
      rows.push_back(IndexRow(self, *table, index));
  }
  return rows;
}

Listed ListIndexTexts(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const auto& [oid, relation] : directory.relations()) {
    if (relation.kind != NamedRelation::Kind::kIndex) continue;
    rows.push_back(RowOf(self, {{"schemaname", relation.table->schema},
                                {"tablename", relation.table->name},
                                {"indexname", relation.name()},
                                {"indexdef", IndexText(directory, relation, false)}}));
  }
  return rows;
}

Row ConstraintRow(const VirtualTable& self, const Directory& directory, const Definition& table,
                  const ConstraintDefinition& constraint) {
  constexpr std::string_view kKindLetters = "pucf";
  constexpr std::string_view kActionLetters = "arcnd";
  const bool is_foreign = constraint.kind == ConstraintDefinition::Kind::kForeign;
  const auto letter = [&](KeyAction action) {
    return is_foreign ? kActionLetters[static_cast<std::size_t>(action)] : ' ';
  };
  std::vector<int> numbers;
  numbers.reserve(constraint.columns.size());
  for (const std::size_t column : constraint.columns)
    numbers.push_back(table.columns[column].number);
  return RowOf(self, {{"oid", constraint.oid},
                      {"conname", constraint.name},
                      {"connamespace", directory.OidOfSchema(table.schema)},
                      {"contype", kKindLetters[static_cast<std::size_t>(constraint.kind)]},
                      {"conrelid", table.oid},
                      {"conindid", constraint.index},
                      {"confrelid", is_foreign ? directory.ParentOf(constraint).oid : 0},
                      {"confupdtype", letter(constraint.on_update)},
                      {"confdeltype", letter(constraint.on_delete)},
                      {"confmatchtype", is_foreign ? 's' : ' '},
                      {"connoinherit", constraint.check_text.empty()},
                      {"conkey", numbers.empty() ? Value() : ArrayOf(numbers)},
                      {"confkey", is_foreign ? ArrayOf(constraint.parent_numbers) : Value()},
                      {"conbin", TextOrNull(constraint.check_text)}});
}

Listed ListConstraints(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : directory.tables()) {
    for (const ConstraintDefinition& constraint : table->constraints) {
      rows.push_back(ConstraintRow(self, directory, *table, constraint));
    }
  }
  return rows;
}

Listed ListAccessMethods(const VirtualTable& self, Context& /*context*/) {
  std::vector<Row> rows = {
      RowOf(self, {{"oid", kHeapMethodOid}, {"amname", "heap"}, {"amtype", 't'}})};
  for (std::size_t i = 0; i < kIndexMethodOids.size(); ++i) {
    rows.push_back(RowOf(
        self, {{"oid", kIndexMethodOids[i]}, {"amname", NameOf(static_cast<IndexMethod>(i))}}));
  }
  return rows;
}

Listed ListOperatorClasses(const VirtualTable& self, Context& context) {
  const Oid extension_schema = SchemaOfExtensionTypes(context).oid;
  std::vector<Row> rows;
  for (const auto& [method, name, type] : kOperatorClasses) {
    const bool is_of_extension = method == IndexMethod::kHnsw || method == IndexMethod::kIvfflat;
    rows.push_back(
        RowOf(self, {{"oid", OidOfOperatorClass(method, name)},
                     {"opcmethod", OidOfMethod(method)},
                     {"opcname", name},
                     {"opcnamespace", is_of_extension ? extension_schema : kSystemSchemaOid},
                     {"opcintype", OidOf({type})}}));
  }
  return rows;
}

}  // namespace

std::vector<VirtualTable> ConstraintTables() {
  return {
      DeclareTable(kSystemSchema, "pg_index", 2610,
                   "indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool "
                   "indnullsnotdistinct:bool indisprimary:bool indisexclusion:bool=f "
                   "indimmediate:bool=t indisclustered:bool=f indisvalid:bool=t "
                   "indcheckxmin:bool=f indisready:bool=t indislive:bool=t indisreplident:bool=f "
                   "indkey:int2vector indcollation:_oid indclass:_oid indoption:int2vector "
                   "indexprs:text indpred:text",
                   ListIndexes),
      DeclareTable(kSystemSchema, "pg_indexes", 12043,
                   "schemaname tablename indexname tablespace indexdef:text", ListIndexTexts),
      DeclareTable(kSystemSchema, "pg_constraint", kPgConstraintOid,
                   "oid:oid conname connamespace:oid contype:char condeferrable:bool=f "
                   "condeferred:bool=f convalidated:bool=t conrelid:oid contypid:oid=0 "
                   "conindid:oid conparentid:oid=0 confrelid:oid confupdtype:char confdeltype:char "
                   "confmatchtype:char conislocal:bool=t coninhcount:int2=0 connoinherit:bool "
                   "conkey:_int2 confkey:_int2 conbin:text",
                   ListConstraints),
      DeclareTable(kSystemSchema, "pg_am", 2601, "oid:oid amname amtype:char=i", ListAccessMethods),
      DeclareTable(kSystemSchema, "pg_opclass", 2616,
                   "oid:oid opcmethod:oid opcname opcnamespace:oid opcowner:oid=10 opcintype:oid "
                   "opcdefault:bool=f",
                   ListOperatorClasses),
  };
}

}  // namespace winnow::pg::catalog
