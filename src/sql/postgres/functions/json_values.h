// What the families of JSON routines share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {

// Of text that is as the type holds it.
inline Value JsonValue(std::string_view json) {
  return Value::OfBytes(Type::kJson, std::string(json));
}
// From any JSON text, as json or jsonb.
Out FinishJson(TypeId id, std::string_view text);

// None if it is not an object.
std::optional<std::string_view> MemberOfJsonb(std::string_view jsonb, std::string_view key);
// A step of a path, as a place in an array.
std::optional<std::int64_t> IndexOfStep(std::string_view step);

// As to_json() gives it.
void AppendAsJson(SqlType type, const Datum& value, const Environment& environment,
                  std::string& out);
// A key, which is not NULL, and the colon after it.
Result<void> AppendAsJsonKey(SqlType type, const Datum& key, const Environment& environment,
                             std::string& out);

}  // namespace winnow::pg::builtin
