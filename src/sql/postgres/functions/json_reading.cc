// Taking json and jsonb apart, and testing them.
#include "sql/postgres/functions/json_values.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/jsonb.h"

namespace winnow::pg::builtin {
namespace {

using JsonPart = std::optional<std::string_view>;

// A negative index counts from the end.
JsonPart ElementOfJson(std::string_view json, std::int64_t index) {
  if (!json.starts_with('[')) return std::nullopt;
  if (index < 0) index += static_cast<std::int64_t>(CountJsonItems(json));
  return index < 0 ? std::nullopt : JsonElement(json, index);
}

// Of json's repeated keys, the last counts.
JsonPart MemberOfJson(In in, std::string_view json, std::string_view key) {
  if (in.types[0].id == TypeId::kJsonb || !json.starts_with('{')) return MemberOfJsonb(json, key);
  JsonPart found;
  std::string scratch;
  for (JsonItems items(json); items.Next();) {
    if (JsonString(items.key(), scratch) == key) found = items.value();
  }
  return found;
}

JsonPart StepIntoJson(In in, JsonPart json, const Datum& step) {
  if (!json || step.is_null) return std::nullopt;
  if (!json->starts_with('[')) return MemberOfJson(in, *json, step.bytes);
  const std::optional<std::int64_t> index = IndexOfStep(step.bytes);
  return index ? ElementOfJson(*json, *index) : std::nullopt;
}

// A part of a value of type `from`, as that type or as text.
Out ValueOfJsonPart(JsonPart part, TypeId from, bool as_text) {
  if (!part) return Value();
  if (!as_text) return JsonValue(*part);
  if (*part == "null") return Value();
  std::string text;
  if (part->starts_with('"')) {
    const std::string_view contents = JsonString(*part, text);
    if (contents.find('\0') == std::string_view::npos) return Text(contents);
    return Raise("22P05", "unsupported Unicode escape sequence");
  }
  if (from == TypeId::kJson) return Text(*part);
  AppendJsonb(*part, text);
  return Value::String(std::move(text));
}

Out JsonPartOut(In in, JsonPart part) {
  return ValueOfJsonPart(part, in.types[0].id, in.result.id == TypeId::kText);
}

Out JsonByKey(In in) { return JsonPartOut(in, MemberOfJson(in, in.bytes(0), in.bytes(1))); }
Out JsonByIndex(In in) { return JsonPartOut(in, ElementOfJson(in.bytes(0), in.integer(1))); }

Out JsonByPath(In in) {
  JsonPart part = in.bytes(0);
  for (const Datum step : ArrayView(in.types[1], in.bytes(1))) part = StepIntoJson(in, part, step);
  return JsonPartOut(in, part);
}

Out JsonBySteps(In in) {
  JsonPart part = in.bytes(0);
  for (const Datum& step : in.arguments.subspan(1)) part = StepIntoJson(in, part, step);
  return JsonPartOut(in, part);
}

template <std::size_t kOuter>
Out JsonContainment(In in) {
  return ValueOf(JsonbContains(in.bytes(kOuter), in.bytes(1 - kOuter), in.stop), Value::Bool);
}

Out JsonHasKey(In in) { return Value::Bool(JsonbHasKey(in.bytes(0), in.bytes(1))); }

template <bool kNeedsAll>
Out JsonHasKeys(In in) {
  for (const Datum key : ArrayView(in.types[1], in.bytes(1))) {
    if (key.is_null) continue;
    if (JsonbHasKey(in.bytes(0), key.bytes) != kNeedsAll) return Value::Bool(!kNeedsAll);
    WINNOW_TRY(in.CheckStop());
  }
  return Value::Bool(kNeedsAll);
}

Out JsonTypeName(In in) { return Text(JsonbKindName(KindOfJsonb(in.bytes(0)))); }

Out JsonArrayLength(In in) {
  if (in.bytes(0).starts_with('[')) return Count(CountJsonItems(in.bytes(0)));
  return Raise("22023", "cannot get array length of a {}",
               in.bytes(0).starts_with('{') ? "non-array" : "scalar");
}

Out PrettyJson(In in) {
  std::string text;
  AppendPrettyJsonb(in.bytes(0), text);
  return CheckedText(std::move(text));
}

// A row for each item, with its key, its value, or both.
RowsOut RowsOfJsonItems(In in, bool has_keys, bool has_values) {
  const auto json = std::make_shared<const std::string>(in.bytes(0));
  return Generate([json, items = JsonItems(*json), has_keys, has_values, from = in.types[0].id,
                   as_text = in.result.id == TypeId::kText,
                   goes_on = true](auto& row) mutable -> Result<bool> {
    goes_on = goes_on && items.Next();
    if (goes_on && has_keys) {
      WINNOW_ASSIGN(row.emplace_back(), ValueOfJsonPart(items.key(), from, true));
    }
    if (goes_on && has_values) {
      WINNOW_ASSIGN(row.emplace_back(), ValueOfJsonPart(items.value(), from, as_text));
    }
    return goes_on;
  });
}

std::string_view JsonShapeOf(std::string_view json) {
  return json.starts_with('{') ? "an object" : json.starts_with('[') ? "an array" : "a scalar";
}

RowsOut JsonElementRows(In in) {
  if (in.bytes(0).starts_with('[')) return RowsOfJsonItems(in, false, true);
  return Raise("22023", "cannot extract elements from {}", JsonShapeOf(in.bytes(0)));
}

RowsOut JsonMemberRows(In in) {
  if (in.bytes(0).starts_with('{')) return RowsOfJsonItems(in, true, true);
  return Raise("22023", "cannot call {}_each{} on a non-object", NameOf(in.types[0]),
               in.result.id == TypeId::kText ? "_text" : "");
}

RowsOut JsonKeyRows(In in) {
  if (in.bytes(0).starts_with('{')) return RowsOfJsonItems(in, true, false);
  return Raise("22023", "cannot call {}_object_keys on {}", NameOf(in.types[0]),
               JsonShapeOf(in.bytes(0)));
}

template <TypeId kValue>
constexpr std::array<RoutineColumn, 2> kKeyAndValue = {
    {{"key", {TypeId::kText}}, {"value", {kValue}}}};
template <TypeId kValue>
constexpr std::array<RoutineColumn, 1> kValueAlone = {{{"value", {kValue}}}};

constexpr auto kJsonReadingRoutines = std::to_array<Routine>({
    {"->", "jsonb text -> jsonb", JsonByKey, Meaning::kJsonField},
    {"->", "json text -> json", JsonByKey, Meaning::kJsonField},
    {"->>", "jsonb text -> text", JsonByKey, Meaning::kJsonText},
    {"->>", "json text -> text", JsonByKey, Meaning::kJsonText},
    {"->", "jsonb int4 -> jsonb", JsonByIndex},
    {"->", "json int4 -> json", JsonByIndex},
    {"->>", "jsonb int4 -> text", JsonByIndex},
    {"->>", "json int4 -> text", JsonByIndex},
    {"[]", "jsonb text -> jsonb", JsonBySteps},
    {"[]", "jsonb int4 -> jsonb", JsonByIndex},
    {"#>", "jsonb text[] -> jsonb", JsonByPath},
    {"#>", "json text[] -> json", JsonByPath},
    {"#>>", "jsonb text[] -> text", JsonByPath},
    {"#>>", "json text[] -> text", JsonByPath},
    {"jsonb_extract_path", "jsonb text... -> jsonb", JsonBySteps},
    {"json_extract_path", "json text... -> json", JsonBySteps},
    {"jsonb_extract_path_text", "jsonb text... -> text", JsonBySteps},
    {"json_extract_path_text", "json text... -> text", JsonBySteps},
    {"@>", "jsonb jsonb -> bool", JsonContainment<0>},
    {"<@", "jsonb jsonb -> bool", JsonContainment<1>},
    {"jsonb_contains", "jsonb jsonb -> bool", JsonContainment<0>},
    {"jsonb_contained", "jsonb jsonb -> bool", JsonContainment<1>},
    {"?", "jsonb text -> bool", JsonHasKey},
    {"?|", "jsonb text[] -> bool", JsonHasKeys<false>},
    {"?&", "jsonb text[] -> bool", JsonHasKeys<true>},
    {"jsonb_exists", "jsonb text -> bool", JsonHasKey},
    {"jsonb_exists_any", "jsonb text[] -> bool", JsonHasKeys<false>},
    {"jsonb_exists_all", "jsonb text[] -> bool", JsonHasKeys<true>},
    {"jsonb_typeof", "jsonb -> text", JsonTypeName},
    {"json_typeof", "json -> text", JsonTypeName},
    {"jsonb_array_length", "jsonb -> int4", JsonArrayLength},
    {"json_array_length", "json -> int4", JsonArrayLength},
    {"jsonb_pretty", "jsonb -> text", PrettyJson},
    {"jsonb_array_elements", "jsonb -> jsonb", JsonElementRows, kValueAlone<TypeId::kJsonb>},
    {"json_array_elements", "json -> json", JsonElementRows, kValueAlone<TypeId::kJson>},
    {"jsonb_array_elements_text", "jsonb -> text", JsonElementRows, kValueAlone<TypeId::kText>},
    {"json_array_elements_text", "json -> text", JsonElementRows, kValueAlone<TypeId::kText>},
    {"jsonb_each", "jsonb -> jsonb", JsonMemberRows, kKeyAndValue<TypeId::kJsonb>},
    {"json_each", "json -> json", JsonMemberRows, kKeyAndValue<TypeId::kJson>},
    {"jsonb_each_text", "jsonb -> text", JsonMemberRows, kKeyAndValue<TypeId::kText>},
    {"json_each_text", "json -> text", JsonMemberRows, kKeyAndValue<TypeId::kText>},
    {"jsonb_object_keys", "jsonb -> text", JsonKeyRows},
    {"json_object_keys", "json -> text", JsonKeyRows},
});

}  // namespace

Family JsonReadingRoutines() { return kJsonReadingRoutines; }

}  // namespace winnow::pg::builtin
