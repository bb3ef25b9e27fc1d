// Values from text. All of the text must be used, apart from spaces around it. An error quotes the
// text, and the caller adds the place.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "expr/value.h"

namespace winnow {

// Decimal, with an optional sign. Never NaN or an infinity; what is too small to hold is zero.
Result<std::int64_t> ParseInteger(std::string_view text);
Result<float> ParseFloat(std::string_view text);
Result<double> ParseDouble(std::string_view text);
// An integer if it is written as one and fits, and else a double.
Result<Value> ParseNumber(std::string_view text);
// The same, for text that often is no number.
std::optional<Value> TryParseNumber(std::string_view text);

// Unix seconds from ISO 8601: YYYY-MM-DD[(T| )hh:mm[:ss[.fraction]][Z|(+|-)hh[[:]mm]]]. With no
// offset it is UTC. The fraction is dropped.
Result<std::int64_t> ParseTimestamp(std::string_view text);

// From (1,2), [1,2] or 1,2. They may be empty.
Result<Value> ParseVector(std::string_view text);
Result<Value> ParseIntSet(std::string_view text);

bool IsValidUtf8(std::string_view text);

// `value` as a `type`, for storing. Strings are parsed, and numbers become their text. Reals are
// rounded to a float, but any other loss is an error: 1.5 is no integer, and 2 is no bool. NULL
// stays NULL.
Result<Value> ConvertValue(Value value, Type type);

}  // namespace winnow
