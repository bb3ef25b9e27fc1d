// From what CREATE and ALTER say to a schema, and back.
#pragma once

#include <span>
#include <string>

#include "sql/syntax.h"

namespace winnow::sql {

// Its id is 0. A key is declared as one: `schema` is told where its values come from.
Result<Column> DeclareColumn(const ColumnDeclaration& declaration, Schema& schema);
Result<void> ApplyProperties(std::span<const Property> properties, Schema& schema);

// The statement that makes an empty table like it.
std::string CreateStatementOf(const TableDefinition& table);
// As DESCRIBE shows them.
std::string DescribeType(const Column& column);
std::string DescribeProperties(const Column& column, const Schema& schema);

}  // namespace winnow::sql
