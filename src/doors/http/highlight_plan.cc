#include "doors/http/highlight_plan.h"

#include <map>

#include "doors/http/conditions.h"
#include "doors/http/hit_writer.h"

namespace winnow::http {
namespace {

using HighlightSettings = std::map<std::string_view, Value>;

Result<void> ReadLimits(Keys& keys, HighlightSettings& settings) {
  for (const auto& [name, synonym] : {std::pair{"limit", "fragment_size"},
                                      {"limit_snippets", "number_of_fragments"},
                                      {"around", ""}}) {
    if (const std::optional<Json> given = keys.Take(name, synonym)) {
      WINNOW_ASSIGN(const std::int64_t count, given->Count());
      settings[name] = Value::Int(count);
    }
  }
  return {};
}

// The official clients send both spellings, each with their own default unless it was set.
Result<void> ReadTag(Keys& keys, std::string_view name, std::string_view synonym,
                     std::string_view clients_default, HighlightSettings& settings) {
  for (const std::string_view key : {name, synonym}) {
    const std::optional<Json> given = keys.Take(key);
    if (!given) continue;
    WINNOW_ASSIGN(std::string tag, given->String());
    if (tag != clients_default || !settings.contains(name)) {
      settings[name] = Value::String(std::move(tag));
    }
  }
  return {};
}

Result<HighlightSettings> ReadSettings(Keys& keys) {
  HighlightSettings settings = {
      {"snippet_separator", Value::String(std::string(kSnippetSeparator))}};
  WINNOW_TRY(ReadLimits(keys, settings));
  WINNOW_TRY(ReadTag(keys, "before_match", "pre_tags", "<strong>", settings));
  WINNOW_TRY(ReadTag(keys, "after_match", "post_tags", "</strong>", settings));
  for (const char* name : {"allow_empty", "escape_html"}) {
    if (const std::optional<Json> given = keys.Take(name)) {
      WINNOW_ASSIGN(const bool is_on, given->Switch());
      settings[name] = Value::Int(is_on ? 1 : 0);
    }
  }
  if (const std::optional<Json> size = keys.Take("no_match_size")) {
    WINNOW_ASSIGN(const bool shows_start, size->Switch());
    settings["allow_empty"] = Value::Int(shows_start ? 0 : 1);
  }
  if (const std::optional<Json> encoder = keys.Take("encoder")) {
    WINNOW_ASSIGN(const std::string name, encoder->String());
    if (name != "html" && name != "default") return encoder->Refuse("expected html or default");
    if (name == "html") settings["escape_html"] = Value::Int(1);
  }
  return settings;
}

// The last argument of the call, if there is one.
Result<Sql> ReadOwnQuery(const std::optional<Json>& query) {
  if (!query) return Sql();
  const Operands operands;
  ConditionReader reader(operands, false);
  WINNOW_ASSIGN(const Condition condition, reader.Read(*query));
  if (condition.texts.empty() || !condition.filter.empty()) {
    return query->Refuse("it must have text to match, and no attribute filter");
  }
  WINNOW_ASSIGN(Value text, reader.TextOf(condition));
  return Sql(", ") << std::move(text);
}

FieldHighlight CallFor(const std::string& field, const HighlightSettings& settings,
                       const Sql& query) {
  Sql options;
  for (const auto& [name, value] : settings) options.Then(", ") << name << "=" << value;
  return {field, Sql("HIGHLIGHT({") << options << "}, " << Value::String(field) << query << ")"};
}

}  // namespace

Result<std::vector<FieldHighlight>> PlanHighlights(const Json& given,
                                                   std::span<const std::string> all_fields) {
  WINNOW_ASSIGN(Keys keys, Keys::Of(given));
  WINNOW_ASSIGN(const HighlightSettings settings, ReadSettings(keys));
  WINNOW_ASSIGN(const Sql query, ReadOwnQuery(keys.Take("highlight_query")));
  const std::optional<Json> fields = keys.Take("fields");
  WINNOW_TRY(keys.Finish());

  std::vector<FieldHighlight> calls;
  const auto add = [&](const std::string& field, const HighlightSettings& own) {
    calls.push_back(CallFor(field, own, query));
    std::size_t bytes = 0;
    for (const Value& value : calls.back().call.parameters) bytes += value.bytes().size();
    return CheckGrowth(calls.size() * bytes, given);
  };
  if (fields && fields->kind() == JsonKind::kObject) {
    WINNOW_ASSIGN(const std::vector<Member> members, fields->Members());
    for (const Member& field : members) {
      HighlightSettings own = settings;
      WINNOW_ASSIGN(Keys limits, Keys::Of(field.value));
      WINNOW_TRY(ReadLimits(limits, own));
      WINNOW_TRY(limits.Finish());
      WINNOW_TRY(add(field.key, own));
    }
  } else if (fields) {
    WINNOW_ASSIGN(const std::vector<Json> names, fields->List());
    for (const Json& name : names) {
      WINNOW_ASSIGN(const std::string field, name.String());
      WINNOW_TRY(add(field, settings));
    }
  }
  if (!calls.empty()) return calls;
  for (const std::string& field : all_fields) WINNOW_TRY(add(field, settings));
  return calls;
}

}  // namespace winnow::http
