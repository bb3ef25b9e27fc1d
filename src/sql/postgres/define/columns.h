// Adding, changing and removing the columns of a draft.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/postgres/define/dependents.h"
#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

// With nothing but a name and a type.
Result<void> AddBareColumn(Draft& draft, const std::string& name, SqlType type);
// Their expressions may name each other.
Result<void> AddColumns(Edit& edit, Draft& draft, std::span<const ColumnSyntax> columns);

Result<void> SetDefault(Edit& edit, Draft& draft, std::size_t column, const Node& value);
Result<void> SetStorage(ColumnDefinition& column, std::string_view storage);
Result<void> RenameColumn(Draft& draft, std::size_t column, const std::string& new_name);
// `conversion` is null if there is no USING.
Result<void> ChangeColumnType(Edit& edit, Draft& draft, std::size_t column, const TypeName& type,
                              const Node* conversion);
// Its table's indexes and constraints that mention it go too.
Result<void> RemoveColumn(Edit& edit, Draft& draft, std::size_t column, Dependents& dependents);

// Only those that order by bytes.
Result<void> CheckCollation(std::string_view name);

}  // namespace winnow::pg::define
