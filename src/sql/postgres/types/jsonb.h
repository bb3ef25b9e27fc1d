// json and jsonb. Both are held with no spaces between tokens, so expr/json.h reads both, and a
// part of either is a value of the same type. json keeps the order and the repeats of its keys, and
// the spelling of its scalars. In jsonb, keys are distinct and ordered by length and then by bytes,
// numbers are numerics, and strings are as AppendJsonbString() writes them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/stop_signal.h"
#include "expr/json.h"
#include "expr/value.h"

namespace winnow::pg {

// From any text, with PostgreSQL's errors. Nesting past kJsonDepthMax is 54001. So the simple way
// to build a value is to write its text, and pass that here.
Result<Value> ToJson(std::string_view text);
Result<Value> ToJsonb(std::string_view text);

// In the order in which they sort.
enum class JsonbKind : std::uint8_t { kNull, kString, kNumber, kBool, kArray, kObject };

// Of json too.
JsonbKind KindOfJsonb(std::string_view json);
// As jsonb_typeof() gives it.
std::string_view JsonbKindName(JsonbKind kind);
std::size_t CountJsonItems(std::string_view json);

// The order of the keys of an object.
constexpr bool JsonbKeyPrecedes(std::string_view left, std::string_view right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

// With quotes and escapes.
void AppendJsonbString(std::string_view text, std::string& out);
// As it prints: with a space after each colon and comma.
void AppendJsonb(std::string_view jsonb, std::string& out);
// As jsonb_pretty() gives it. It gives up once `out` is past kValueBytesMax.
void AppendPrettyJsonb(std::string_view jsonb, std::string& out);

int CompareJsonb(std::string_view left, std::string_view right);
// outer @> inner. Two arrays of containers take quadratic time, so it heeds `stop`, if there is
// one.
Result<bool> JsonbContains(std::string_view outer, std::string_view inner, const StopSignal* stop);
// jsonb ? key.
bool JsonbHasKey(std::string_view jsonb, std::string_view key);

}  // namespace winnow::pg
