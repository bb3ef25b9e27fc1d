// What a column of the engine means in Manticore's dialect. A column with no Notes, as an import
// makes, has a meaning too.
#pragma once

#include <optional>
#include <string_view>

#include "table/schema.h"

namespace winnow::sql {

inline constexpr std::string_view kKeyName = "id";
// Keys of Column::notes. Any other is an option, as it was written.
inline constexpr std::string_view kTypeNote = "type";    // "timestamp".
inline constexpr std::string_view kFlagsNote = "flags";  // Of a string: "indexed stored", ...

// Its place in the schema, by its name in any case.
std::optional<std::size_t> FindColumn(const Schema& schema, std::string_view name);
Result<std::size_t> ColumnNamed(const Schema& schema, std::string_view name);

bool IsTimestamp(const Column& column);
bool FitsUint32(const Column& column);
// Some of "indexed stored attribute", in that order. Empty unless it is a string.
std::string_view FlagsOf(const Column& column);
// Whether its words are.
bool IsIndexed(const Column& column);
// Whether it is text or indexed, and so comes before the attributes.
bool IsField(const Column& column);
bool IsInStar(const Column& column);

// What it holds if an INSERT omits it.
Value DefaultOf(const Column& column);

// `value` in the column's type, or an error that names the column. The range is not checked.
Result<Value> ConvertFor(const Column& column, Value value);
// From a vector, a number, or text such as '1,2', '(1,2)' and '[1,2]'.
Result<Value> ToVector(Value value);
// From Unix seconds or ISO 8601 text.
Result<Value> ToTimestamp(Value value);

}  // namespace winnow::sql
