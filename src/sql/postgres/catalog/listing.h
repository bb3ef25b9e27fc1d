// Declaring virtual tables, and filling them.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/types/array.h"

namespace winnow::pg::catalog {

using Listed = Result<std::vector<Row>>;

// `columns` has a word for each: `name`, `name:type` or `name:type=value`. The first has the type
// name. One with no value is NULL in the rows that do not give it.
VirtualTable DeclareTable(std::string_view schema, std::string_view name, Oid oid,
                          std::string_view columns,
                          Listed (*list)(const VirtualTable&, Context&) = nullptr);

// A column's value in one row.
struct Cell {
  Cell(std::string_view name, Value given) : column(name), value(std::move(given)) {}
  Cell(std::string_view name, std::string_view text)
      : Cell(name, Value::String(std::string(text))) {}
  template <std::integral T>
  Cell(std::string_view name, T given) : column(name) {
    if constexpr (std::same_as<T, bool>) {
      value = Value::Bool(given);
    } else if constexpr (std::same_as<T, char>) {
      value = Value::String(std::string(given == 0 ? 0 : 1, given));
    } else {
      value = Value::Int(static_cast<std::int64_t>(given));
    }
  }

  std::string_view column;
  Value value;
};

Row RowOf(const VirtualTable& table, std::initializer_list<Cell> cells);

inline Value TextOrNull(std::string text) {
  return text.empty() ? Value() : Value::String(std::move(text));
}

// Of integers or of strings, and too few to reach an array's limits.
template <class T>
Value ArrayOf(const std::vector<T>& elements) {
  ArrayBuilder array({std::integral<T> ? TypeId::kInt8 : TypeId::kText});
  for (const T& element : elements) array.Add(Cell({}, element).value);
  return array.Finish().value_or(Value());
}

// Each is defined in the file of its name.
std::vector<VirtualTable> RelationTables();
std::vector<VirtualTable> ConstraintTables();
std::vector<VirtualTable> TypeTables();
std::vector<VirtualTable> ServerTables();
std::vector<VirtualTable> EmptyTables();
std::vector<VirtualTable> InformationSchemaTables();

// All of those.
const std::vector<VirtualTable>& AllVirtualTables();

}  // namespace winnow::pg::catalog
