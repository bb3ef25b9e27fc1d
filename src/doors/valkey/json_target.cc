#include "doors/valkey/json_target.h"

namespace winnow::valkey {

Result<std::string> JsonOf(std::string_view text) {
  WINNOW_ASSIGN(const Value json, ParseJson(text));
  return std::string(json.bytes());
}

std::string_view TypeOfJson(std::string_view json) {
  constexpr std::array<std::string_view, 5> kNames = {"null", "number", "string", "array",
                                                      "object"};
  if (json[0] == 't' || json[0] == 'f') return "boolean";
  const JsonKind kind = KindOfJson(json);
  const bool is_integer =
      kind == JsonKind::kNumber && json.find_first_of(".eE") == std::string_view::npos;
  return is_integer ? "integer" : kNames[static_cast<std::size_t>(kind)];
}

Result<std::string> ArrayOfMatches(std::span<const JsonMatch> matches) {
  std::vector<std::string_view> values;
  std::size_t bytes = 0;
  for (const JsonMatch& match : matches) bytes += values.emplace_back(match.value).size();
  if (bytes > kReplyBytesMax) return Refuse("the path's matches are larger than a reply may be");
  return JsonArrayOf(values);
}

Result<JsonTarget> JsonTarget::Of(const Call& call, std::size_t path_place) {
  JsonTarget target{path_place < call.args.size() ? call.args[path_place] : ".", {}};
  WINNOW_ASSIGN(target.path, JsonQuery::Parse(target.text));
  WINNOW_ASSIGN(target.key, call.Read(call.args[1], KeyKind::kJson));
  if (target.key == nullptr) return target;
  WINNOW_ASSIGN(target.matches, target.path.Find(target.key->body));
  return target;
}

Result<void> JsonTarget::CheckKey() const {
  if (key != nullptr) return {};
  return Refuse("could not perform this operation on a key that doesn't exist");
}

Failure JsonTarget::NoMatch(std::string_view wanted_type) const {
  if (matches.empty()) return Refuse("Path '{}' does not exist", Shown(text));
  return Refuse("WRONGTYPE wrong type of path value - expected {} but found {}", wanted_type,
                TypeOfJson(matches[0].value));
}

Result<void> JsonTarget::Save(const Call& call, std::vector<JsonEdit>& edits) const {
  if (edits.empty()) return {};
  WINNOW_ASSIGN(std::string body, EditJson(key->body, edits, keyspace::kBodyBytesMax));
  return call.Rewrite(call.args[1], key, KeyKind::kJson, std::move(body));
}

}  // namespace winnow::valkey
