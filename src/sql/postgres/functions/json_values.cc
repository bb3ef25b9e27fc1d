// JSON from SQL's values.
#include "sql/postgres/functions/json_values.h"

#include <charconv>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/jsonb.h"

namespace winnow::pg::builtin {
namespace {

// ISO 8601 has a T before the time, and minutes in its offset.
void RespellTimestamp(TypeId id, std::string& text) {
  const std::size_t space = text.find(' ');
  if (space == std::string::npos) return;
  text[space] = 'T';
  const std::size_t end = std::min(text.find(' '), text.size());
  if (id == TypeId::kTimestampTz && text[end - 3] != ':') text.insert(end, ":00");
}

Out ArgumentAsJson(In in) {
  std::string text;
  AppendAsJson(in.types[0], in.arguments[0], in.environment, text);
  return FinishJson(in.result.id, text);
}

Out BuildJsonArray(In in) {
  std::string text = "[";
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (i > 0) text += ',';
    AppendAsJson(in.types[i], in.arguments[i], in.environment, text);
    WINNOW_TRY(CheckResultBytes(text.size()));
  }
  return FinishJson(in.result.id, text + ']');
}

Out BuildJsonObject(In in) {
  if (in.size() % 2 != 0) return Raise("22023", "argument list must have even number of elements");
  std::string text = "{";
  for (std::size_t i = 0; i < in.size(); i += 2) {
    if (in.is_null(i) && in.result.id == TypeId::kJsonb) {
      return Raise("22023", "argument {}: key must not be null", i + 1);
    }
    if (in.is_null(i)) return Raise("22004", "null value not allowed for object key");
    if (i > 0) text += ',';
    WINNOW_TRY(AppendAsJsonKey(in.types[i], in.arguments[i], in.environment, text));
    AppendAsJson(in.types[i + 1], in.arguments[i + 1], in.environment, text);
    WINNOW_TRY(CheckResultBytes(text.size()));
  }
  return FinishJson(in.result.id, text + '}');
}

constexpr auto kJsonBuildingRoutines = std::to_array<Routine>({
    Routine{"to_json", "any -> json", ArgumentAsJson}.Stable(),
    Routine{"to_jsonb", "any -> jsonb", ArgumentAsJson}.Stable(),
    Routine{"array_to_json", "T[] -> json", ArgumentAsJson}.Stable(),
    {"json_build_array", "-> json", BuildJsonArray},
    {"jsonb_build_array", "-> jsonb", BuildJsonArray},
    {"json_build_object", "-> json", BuildJsonObject},
    {"jsonb_build_object", "-> jsonb", BuildJsonObject},
    Routine{"json_build_array", "any... -> json", BuildJsonArray}.TakingNulls().Stable(),
    Routine{"jsonb_build_array", "any... -> jsonb", BuildJsonArray}.TakingNulls().Stable(),
    Routine{"json_build_object", "any... -> json", BuildJsonObject}.TakingNulls().Stable(),
    Routine{"jsonb_build_object", "any... -> jsonb", BuildJsonObject}.TakingNulls().Stable(),
});

}  // namespace

Out FinishJson(TypeId id, std::string_view text) {
  WINNOW_TRY(CheckResultBytes(text.size()));
  return id == TypeId::kJsonb ? ToJsonb(text) : ToJson(text);
}

std::optional<std::string_view> MemberOfJsonb(std::string_view jsonb, std::string_view key) {
  std::string scratch;
  return jsonb.starts_with('{') ? JsonMember(jsonb, key, scratch) : std::nullopt;
}

std::optional<std::int64_t> IndexOfStep(std::string_view step) {
  std::int32_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  if (error != std::errc() || end != step.end()) return std::nullopt;
  return index;
}

void AppendAsJson(SqlType type, const Datum& value, const Environment& environment,
                  std::string& out) {
  if (value.is_null) {
    out += "null";
  } else if (ElementOf(type) != type) {
    out += '[';
    for (const Datum element : ArrayView(type, value.bytes)) {
      AppendAsJson(ElementOf(type), element, environment, out);
      out += ',';
    }
    if (out.back() == ',') out.pop_back();
    out += ']';
  } else if (type.id == TypeId::kBool) {
    out += value.integer != 0 ? "true" : "false";
  } else if (type.id == TypeId::kJson || type.id == TypeId::kJsonb) {
    out += value.bytes;
  } else {
    std::string text;
    AppendText(type, value, environment, text);
    if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) {
      RespellTimestamp(type.id, text);
    }
    // NaN and the infinities end in a letter.
    if (type.id >= TypeId::kInt2 && type.id <= TypeId::kNumeric && text.back() <= '9') {
      out += text;
    } else {
      AppendJsonbString(text, out);
    }
  }
}

Result<void> AppendAsJsonKey(SqlType type, const Datum& key, const Environment& environment,
                             std::string& out) {
  if (type.is_array || HeldAs(type) == Type::kJson) {
    return Raise("22023", "key value must be scalar, not array, composite, or json");
  }
  std::string text;
  AppendAsJson(type, key, environment, text);
  out += text.starts_with('"') ? text + ':' : '"' + text + "\":";
  return {};
}

Family JsonBuildingRoutines() { return kJsonBuildingRoutines; }

}  // namespace winnow::pg::builtin
