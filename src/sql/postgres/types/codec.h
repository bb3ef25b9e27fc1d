// Values to and from PostgreSQL's text and binary formats. None of these takes or gives NULL.
#pragma once

#include <string>
#include <string_view>

#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/environment.h"

namespace winnow::pg {

// These two apply the type's modifier, as an assignment does. `text` is valid: see CheckText().
Result<Value> FromText(SqlType type, std::string_view text, const Environment& environment);
Result<Value> FromBinary(SqlType type, std::string_view bytes, const Environment& environment);

void AppendText(SqlType type, const Datum& value, const Environment& environment, std::string& out);
Result<void> AppendBinary(SqlType type, const Datum& value, std::string& out);

// Makes a value of the type fit its modifier. An explicit cast cuts what an assignment refuses.
Result<Value> ApplyModifier(SqlType type, Value value, bool is_explicit);

// 22021 unless it is UTF-8 with no zero byte.
Result<void> CheckText(std::string_view text);

}  // namespace winnow::pg
