#include "sql/postgres/catalog/listing.h"

#include <algorithm>
#include <cassert>
#include <charconv>

#include "sql/postgres/catalog/objects.h"

namespace winnow::pg::catalog {
namespace {

// Takes what stands before the first `separator`, and that too.
std::string_view TakeUpTo(char separator, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

Value UsualValue(SqlType type, std::string_view text) {
  if (HeldAs(type) == Type::kBool) return Value::Bool(text == "t");
  if (HeldAs(type) == Type::kString) return Value::String(std::string(text));
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return Value::Int(number);
}

VirtualColumn DeclareColumn(std::string_view word) {
  const bool has_value = word.find('=') != std::string_view::npos;
  VirtualColumn column{TakeUpTo(':', word), {TypeId::kName}};
  const std::string_view type = TakeUpTo('=', word);
  if (type == "char") {
    column.type = {TypeId::kChar};
  } else if (!type.empty()) {
    column.type = FindType(type).value();
  }
  if (has_value) column.usual = UsualValue(column.type, word);
  return column;
}

std::vector<VirtualTable> GatherTables() {
  std::vector<VirtualTable> all;
  for (const auto declare : {RelationTables, ConstraintTables, TypeTables, ServerTables,
                             EmptyTables, InformationSchemaTables}) {
    for (VirtualTable& table : declare()) all.push_back(std::move(table));
  }
  return all;
}

}  // namespace

VirtualTable DeclareTable(std::string_view schema, std::string_view name, Oid oid,
                          std::string_view columns, Listed (*list)(const VirtualTable&, Context&)) {
  VirtualTable table{.schema = schema, .name = name, .oid = oid, .list = list};
  while (!columns.empty()) table.columns.push_back(DeclareColumn(TakeUpTo(' ', columns)));
  return table;
}

Row RowOf(const VirtualTable& table, std::initializer_list<Cell> cells) {
  Row row;
  row.reserve(table.columns.size());
  for (const VirtualColumn& column : table.columns) row.push_back(column.usual);
  for (const Cell& cell : cells) {
    const auto column = std::ranges::find(table.columns, cell.column, &VirtualColumn::name);
    assert(column != table.columns.end());
    assert(cell.value.is_null() || cell.value.type() == HeldAs(column->type));
    row[column - table.columns.begin()] = cell.value;
  }
  return row;
}

const std::vector<VirtualTable>& AllVirtualTables() {
  static const std::vector<VirtualTable> tables = GatherTables();
  return tables;
}

}  // namespace winnow::pg::catalog

namespace winnow::pg {

const VirtualTable* FindVirtualTable(std::string_view schema, std::string_view name) {
  if (schema.empty()) schema = catalog::kSystemSchema;
  for (const VirtualTable& table : catalog::AllVirtualTables()) {
    if (table.name == name && table.schema == schema) return &table;
  }
  return nullptr;
}

}  // namespace winnow::pg
