// The standard's views of schemas, tables, columns and keys.
#include <array>

#include "sql/postgres/catalog/ddl_text.h"
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"

namespace winnow::pg::catalog {
namespace {

const char* YesOrNo(bool is_so) { return is_so ? "YES" : "NO"; }

Listed ListSchemata(const VirtualTable& self, Context& context) {
  std::vector<Row> rows;
  for (const SchemaDefinition& schema : SchemasWithBuiltIn(context)) {
    rows.push_back(RowOf(self, {{"catalog_name", context.database()},
                                {"schema_name", schema.name},
                                {"schema_owner", context.user()}}));
  }
  return rows;
}

Listed ListStandardTables(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : directory.tables()) {
    rows.push_back(RowOf(self, {{"table_catalog", context.database()},
                                {"table_schema", table->schema},
                                {"table_name", table->name},
                                {"table_type", IsView(*table) ? "VIEW" : "BASE TABLE"},
                                {"is_insertable_into", YesOrNo(!table->is_read_only)}}));
  }
  return rows;
}

// What does not apply to a type is NULL.
struct TypeMeasures {
  Value length = {};
  Value precision = {};
  Value radix = {};
  Value scale = {};
  Value second_digits = {};
};

TypeMeasures MeasuresOf(SqlType type) {
  constexpr std::int32_t kModifierBias = 4;
  using enum TypeId;
  const auto number = Value::Int;
  const bool is_given = type.modifier >= 0;
  const std::int32_t unbiased = type.modifier - kModifierBias;
  if (type.is_array) return {};
  switch (type.id) {
    case kInt2:
    case kInt4:
    case kInt8:
      return {{}, number(std::int64_t{8} * InfoOf(type.id).length), number(2), number(0)};
    case kFloat4:
    case kFloat8:
      return {{}, number(type.id == kFloat4 ? 24 : 53), number(2)};
    case kNumeric:
      if (!is_given) return {.radix = number(10)};
      return {{}, number(unbiased >> 16), number(10), number(unbiased & 0xFFFF)};
    case kVarchar:
    case kBpchar:
      return {is_given ? number(unbiased) : Value()};
    case kBit:
    case kVarbit:
      return {is_given ? number(type.modifier) : Value()};
    case kDate:
      return {.second_digits = number(0)};
    case kTime:
    case kTimestamp:
    case kTimestampTz:
    case kInterval:
      return {.second_digits = number(is_given ? type.modifier & 0xFFFF : 6)};
    default:
      return {};
  }
}

Row StandardColumnRow(const VirtualTable& self, const Context& context, const Definition& table,
                      const ColumnDefinition& column, std::string_view extension_schema) {
  const SqlType type = column.type;
  const TypeInfo& info = InfoOf(type.id);
  const TypeMeasures measures = MeasuresOf(type);
  const std::string_view data_type = type.is_array          ? "ARRAY"
                                     : info.is_of_extension ? "USER-DEFINED"
                                                            : info.sql_name;
  const bool is_generated = !column.generated_text.empty();
  const std::string source = DefaultSource(column);
  const Value expression = source.empty() ? Value() : Value::String(ExpressionText(source, false));
  const char* identity = column.identity == Identity::kAlways      ? "ALWAYS"
                         : column.identity == Identity::kByDefault ? "BY DEFAULT"
                                                                   : "";
  return RowOf(self, {{"table_catalog", context.database()},
                      {"table_schema", table.schema},
                      {"table_name", table.name},
                      {"column_name", column.name},
                      {"ordinal_position", column.number},
                      {"column_default", is_generated ? Value() : expression},
                      {"is_nullable", YesOrNo(!column.is_not_null)},
                      {"data_type", data_type},
                      {"character_maximum_length", measures.length},
                      {"numeric_precision", measures.precision},
                      {"numeric_precision_radix", measures.radix},
                      {"numeric_scale", measures.scale},
                      {"datetime_precision", measures.second_digits},
                      {"udt_catalog", context.database()},
                      {"udt_schema", info.is_of_extension ? extension_schema : kSystemSchema},
                      {"udt_name", fmt::format("{}{}", type.is_array ? "_" : "", info.name)},
                      {"is_identity", YesOrNo(column.identity != Identity::kNone)},
                      {"identity_generation", TextOrNull(identity)},
                      {"is_generated", is_generated ? "ALWAYS" : "NEVER"},
                      {"generation_expression", is_generated ? expression : Value()},
                      {"is_updatable", YesOrNo(!table.is_read_only)}});
}

Listed ListStandardColumns(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  const std::string extension_schema = SchemaOfExtensionTypes(context).name;
  std::vector<Row> rows;
  for (const SharedDefinition& table : directory.tables()) {
    for (const ColumnDefinition& column : table->columns) {
      rows.push_back(StandardColumnRow(self, context, *table, column, extension_schema));
    }
  }
  return rows;
}

Listed ListTableConstraints(const VirtualTable& self, Context& context) {
  constexpr std::array kKindNames = {"PRIMARY KEY", "UNIQUE", "CHECK", "FOREIGN KEY"};
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : tables) {
    for (const ConstraintDefinition& constraint : table->constraints) {
      rows.push_back(RowOf(
          self, {{"constraint_catalog", context.database()},
                 {"constraint_schema", table->schema},
                 {"constraint_name", constraint.name},
                 {"table_catalog", context.database()},
                 {"table_schema", table->schema},
                 {"table_name", table->name},
                 {"constraint_type", kKindNames[static_cast<std::size_t>(constraint.kind)]}}));
    }
  }
  return rows;
}

Listed ListKeyColumns(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : tables) {
    for (const ConstraintDefinition& constraint : table->constraints) {
      if (constraint.kind == ConstraintDefinition::Kind::kCheck) continue;
      for (std::size_t i = 0; i < constraint.columns.size(); ++i) {
        rows.push_back(RowOf(self, {{"constraint_catalog", context.database()},
                                    {"constraint_schema", table->schema},
                                    {"constraint_name", constraint.name},
                                    {"table_catalog", context.database()},
                                    {"table_schema", table->schema},
                                    {"table_name", table->name},
                                    {"column_name", table->columns[constraint.columns[i]].name},
                                    {"ordinal_position", i + 1}}));
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<VirtualTable> InformationSchemaTables() {
  return {
      DeclareTable(kInformationSchema, "schemata", 13001, "catalog_name schema_name schema_owner",
                   ListSchemata),
      DeclareTable(kInformationSchema, "tables", 13002,
                   "table_catalog table_schema table_name table_type:varchar "
                   "is_insertable_into:varchar is_typed:varchar=NO",
                   ListStandardTables),
      DeclareTable(kInformationSchema, "columns", 13003,
                   "table_catalog table_schema table_name column_name ordinal_position:int4 "
                   "column_default:varchar is_nullable:varchar data_type:varchar "
                   "character_maximum_length:int4 numeric_precision:int4 "
                   "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
                   "collation_name domain_name udt_catalog udt_schema udt_name is_identity:varchar "
                   "identity_generation:varchar is_generated:varchar generation_expression:varchar "
                   "is_updatable:varchar",
                   ListStandardColumns),
      DeclareTable(kInformationSchema, "table_constraints", 13004,
                   "constraint_catalog constraint_schema constraint_name table_catalog "
                   "table_schema table_name constraint_type:varchar is_deferrable:varchar=NO "
                   "initially_deferred:varchar=NO",
                   ListTableConstraints),
      DeclareTable(kInformationSchema, "key_column_usage", 13005,
                   "constraint_catalog constraint_schema constraint_name table_catalog "
                   "table_schema table_name column_name ordinal_position:int4",
                   ListKeyColumns),
  };
}

}  // namespace winnow::pg::catalog
