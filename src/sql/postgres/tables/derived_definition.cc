// The definitions of tables that were made through other doors.
#include <limits>

#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/stored_definition.h"

namespace winnow::pg {
namespace {

// Each such table has a range of oids to itself, far above those that are given out.
constexpr Oid kFirstDerivedOid = Oid{1} << 30;
constexpr Oid kOidsOfDerivedTable = 2 * kColumnsMax;

SqlType DerivedType(const Column& column) {
  switch (column.type) {
    case Type::kBool:
      return {TypeId::kBool};
    case Type::kInt:
      return {column.least >= std::numeric_limits<std::int32_t>::min() &&
                      column.most <= std::numeric_limits<std::int32_t>::max()
                  ? TypeId::kInt4
                  : TypeId::kInt8};
    case Type::kFloat:
      return {TypeId::kFloat4};
    case Type::kDouble:
      return {TypeId::kFloat8};
    case Type::kJson:
      return {TypeId::kJson};
    case Type::kIntSet:
      return {TypeId::kInt8, true};
    case Type::kVector:
      return {TypeId::kVector, false,
              column.index ? static_cast<std::int32_t>(column.index->dimension) : -1};
    default:
      return {TypeId::kText};
  }
}

// What the other doors put in a column that an INSERT leaves out.
std::string DerivedDefault(const Value& fill) {
  switch (fill.type()) {
    case Type::kBool:
      return fill.integer() != 0 ? "true" : "false";
    case Type::kInt:
      return std::to_string(fill.integer());
    case Type::kFloat:
    case Type::kDouble:
      return fmt::format("{}", fill.real());
    case Type::kIntSet:
      return fill.bytes().empty() ? "'{}'" : "";
    case Type::kString:
    case Type::kJson: {
      std::string literal = "'";
      for (const char byte : fill.bytes()) literal.append(byte == '\'' ? 2 : 1, byte);
      return literal + "'";
    }
    default:
      return {};
  }
}

IndexDefinition DerivedIndex(const Definition& table, std::size_t column, std::string name) {
  const ColumnDefinition& keyed = table.columns[column];
  return {.name = std::move(name),
          .oid = table.oid + 1 + static_cast<Oid>(keyed.number),
          .keys = {{column, QuoteIdentifier(keyed.name), keyed.type}}};
}

void DeriveIndexes(Definition& table) {
  if (table.key) {
    IndexDefinition& index =
        table.indexes.emplace_back(DerivedIndex(table, *table.key, table.name + "_pkey"));
    index.is_unique = index.is_primary = index.is_engine_key = true;
    table.constraints.push_back({.kind = ConstraintDefinition::Kind::kPrimary,
                                 .name = index.name,
                                 .oid = table.oid + 1,
                                 .columns = {*table.key},
                                 .index = index.oid});
  }
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::size_t place = table.columns[column].place;
    const Column& stored = table.table->schema.columns[place];
    if (!stored.index || !stored.index->has_graph) continue;
    IndexDefinition& index = table.indexes.emplace_back(
        DerivedIndex(table, column, fmt::format("{}_{}_idx", table.name, stored.name)));
    index.method = IndexMethod::kHnsw;
    index.keys[0].operator_class = fmt::format("vector_{}_ops", NameOf(stored.index->metric));
    index.options = {{"m", std::to_string(stored.index->m)},
                     {"ef_construction", std::to_string(stored.index->ef_construction)}};
    index.place = place;
  }
}

}  // namespace

Definition DeriveDefinition(const Table& table) {
  const Schema& schema = table->schema;
  Definition derived;
  derived.table = table;
  derived.schema = kPublicSchema;
  derived.name = table->name;
  derived.oid =
      kFirstDerivedOid + static_cast<Oid>(table->id * kOidsOfDerivedTable % kFirstDerivedOid);
  derived.is_derived = true;
  derived.is_read_only = schema.keeper != Keeper::kUsers;
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    const Column& column = schema.columns[place];
    const bool is_key = place == schema.key;
    if (column.is_inner) continue;
    if (is_key) derived.key = derived.columns.size();
    derived.columns.push_back(
        {.name = column.name,
         .type = DerivedType(column),
         .number = ++derived.last_number,
         .place = place,
         .storage = column.type == Type::kIntSet ? Storage::kIntSet : Storage::kPlain,
         .is_not_null = is_key || !column.nullable,
         .default_text = is_key ? "" : DerivedDefault(column.fill)});
  }
  DeriveIndexes(derived);
  return derived;
}

}  // namespace winnow::pg
