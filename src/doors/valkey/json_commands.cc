// Commands that set, get and delete JSON of any type.
#include <algorithm>
#include <map>

#include "doors/valkey/json_target.h"
#include "doors/valkey/values.h"
#include "expr/parse.h"

namespace winnow::valkey {
namespace {

struct JsonAssignment {
  std::string_view path;
  std::string_view value;
  bool merges = false;
  bool replaces = true;
  bool adds = true;
};

// The edits that give objects the last name of the path, where they lack it.
Result<void> AddMembers(std::string_view json, JsonQuery path, std::string_view value,
                        std::vector<JsonEdit>& edits) {
  const JsonSelector last = std::move(path.steps.back());
  path.steps.pop_back();
  if (last.kind != JsonSelector::Kind::kNames || last.descends || last.names.size() != 1) return {};
  if (!IsValidUtf8(last.names[0])) return Refuse("the name of a member must be valid UTF-8");
  WINNOW_ASSIGN(const std::vector<JsonMatch> parents, path.Find(json));
  if (parents.size() * value.size() > keyspace::kBodyBytesMax)
    return Refuse("the document would be too large");
  std::string scratch;
  for (const JsonMatch& parent : parents) {
    if (KindOfJson(parent.value) != JsonKind::kObject ||
        JsonMember(parent.value, last.names[0], scratch))
      continue;
    std::string text = parent.value.size() > 2 ? "," : "";
    AppendJsonString(last.names[0], text);
    text.append(":").append(value).append("}");
    edits.push_back({parent.value.substr(parent.value.size() - 1), std::move(text)});
  }
  return {};
}

// The document after it, unless it does nothing. `json` is unset if there is no such key.
Result<std::optional<std::string>> Assign(std::optional<std::string_view> json,
                                          const JsonAssignment& set) {
  WINNOW_ASSIGN(const JsonQuery path, JsonQuery::Parse(set.path));
  WINNOW_ASSIGN(const std::string value, JsonOf(set.value));
  const auto over = [&](std::string_view old) {
    return set.merges ? MergeJson(old, value) : value;
  };
  if (path.steps.empty()) {
    if (!(json ? set.replaces : set.adds)) return std::nullopt;
    return over(json.value_or(""));
  }
  if (!json) return Refuse("new objects must be created at the root");
  const bool removes = set.merges && value == "null";
  WINNOW_ASSIGN(const std::vector<JsonMatch> matches, path.Find(*json));
  if (matches.size() * value.size() > keyspace::kBodyBytesMax)
    return Refuse("the document would be too large");
  std::vector<JsonEdit> edits;
  for (const JsonMatch& match : matches) {
    if (set.replaces)
      edits.push_back(removes ? JsonEdit{match.item, ""}
                              : JsonEdit{match.value, over(match.value)});
  }
  if (set.adds && !removes) WINNOW_TRY(AddMembers(*json, path, over(""), edits));
  if (edits.empty()) return std::nullopt;
  WINNOW_ASSIGN(std::string edited, EditJson(*json, edits, keyspace::kBodyBytesMax));
  return edited;
}

std::optional<std::string_view> BodyOf(const Key* key) {
  return key == nullptr ? std::nullopt : std::optional<std::string_view>(key->body);
}

Result<void> SetJson(Call& call) {
  JsonAssignment set{call.args[2], call.args[3], SameWord(call.args[0], "json.merge")};
  Arguments rest = call.From(4);
  if (rest.Take("NX")) set.replaces = false;
  if (set.replaces && rest.Take("XX")) set.adds = false;
  if (!rest.empty()) return SyntaxError();
  WINNOW_ASSIGN(const Key* key, call.Read(call.args[1], KeyKind::kJson));
  WINNOW_ASSIGN(std::optional<std::string> body, Assign(BodyOf(key), set));
  body || (set.merges && call.args[3] == "null") ? call.reply.Ok() : call.reply.Null();
  return body ? call.Rewrite(call.args[1], key, KeyKind::kJson, std::move(*body)) : Result<void>();
}

Result<void> SetManyJson(Call& call) {
  const Strings triples = call.args.subspan(1);
  if (triples.size() % 3 != 0) return call.WrongArity();
  WINNOW_TRY(CheckKeyNames(triples, 3));
  std::map<std::string_view, std::string> bodies;  // Nothing is written until all are known.
  for (std::size_t i = 0; i < triples.size(); i += 3) {
    WINNOW_ASSIGN(const Key* key, call.Read(triples[i], KeyKind::kJson));
    const auto known = bodies.find(triples[i]);
    WINNOW_ASSIGN(std::optional<std::string> body,
                  Assign(known == bodies.end() ? BodyOf(key) : known->second,
                         {triples[i + 1], triples[i + 2]}));
    if (!body) return Refuse("Path '{}' does not exist", Shown(triples[i + 1]));
    bodies[triples[i]] = std::move(*body);
  }
  for (auto& [name, body] : bodies) {
    WINNOW_ASSIGN(const Key* key, call.keys.Find(call.state.db, name));
    WINNOW_TRY(call.Rewrite(name, key, KeyKind::kJson, std::move(body)));
  }
  call.reply.Ok();
  return {};
}

// An array of the matches; or else the first, which is unset if there is none.
Result<std::optional<std::string>> Extract(std::string_view json, const JsonQuery& path,
                                           bool as_array) {
  WINNOW_ASSIGN(const std::vector<JsonMatch> matches, path.Find(json));
  if (!as_array)
    return matches.empty() ? std::nullopt : std::optional<std::string>(matches[0].value);
  WINNOW_ASSIGN(std::string array, ArrayOfMatches(matches));
  return array;
}

Result<std::string> ExtractAll(std::string_view json, const std::vector<std::string_view>& paths) {
  const bool as_arrays =
      std::ranges::any_of(paths, [](auto path) { return path.starts_with('$'); });
  std::string all;
  for (const std::string_view text : paths) {
    WINNOW_ASSIGN(const JsonQuery path, JsonQuery::Parse(text));
    WINNOW_ASSIGN(std::optional<std::string> found, Extract(json, path, as_arrays));
    if (!found) return Refuse("Path '{}' does not exist", Shown(text));
    if (paths.size() == 1) return std::move(*found);
    all += all.empty() ? '{' : ',';
    AppendJsonString(text, all);
    if (all.append(":").append(*found).size() > kReplyBytesMax) {
      return Refuse("the paths' matches are larger than a reply may be");
    }
  }
  return all + '}';
}

Result<void> GetJson(Call& call) {
  JsonStyle style;
  std::vector<std::string_view> paths;
  for (Arguments rest = call.From(2); !rest.empty();) {
    if (rest.Take("NOESCAPE")) continue;  // Nothing is escaped that was not when it was set.
    std::string_view& target = rest.Take("INDENT")    ? style.indent
                               : rest.Take("NEWLINE") ? style.newline
                               : rest.Take("SPACE")   ? style.space
                                                      : paths.emplace_back();
    WINNOW_ASSIGN(target, rest.Word());
  }
  if (paths.empty()) paths = {"."};
  WINNOW_ASSIGN(const Key* key, call.Read(call.args[1], KeyKind::kJson));
  if (key == nullptr) {
    call.reply.Null();
    return {};
  }
  WINNOW_ASSIGN(std::string json, ExtractAll(key->body, paths));
  if (style.indent.size() + style.newline.size() + style.space.size() != 0) {
    WINNOW_ASSIGN(json, StyleJson(json, style, kReplyBytesMax));
  }
  call.reply.Bulk(json);
  return {};
}

Result<void> GetManyJson(Call& call) {
  const Strings names = call.args.subspan(1, call.args.size() - 2);
  WINNOW_ASSIGN(const JsonQuery path, JsonQuery::Parse(call.args.back()));
  WINNOW_TRY(call.keys.ReadAhead(call.state.db, names));
  call.reply.Array(names.size());
  for (const std::string_view name : names) {
    WINNOW_ASSIGN(const Key* key, call.keys.Read(call.state.db, name));
    std::optional<std::string> json;
    if (key != nullptr && key->kind == KeyKind::kJson) {
      WINNOW_ASSIGN(json, Extract(key->body, path, !path.is_legacy));
    }
    call.reply.BulkOrNull(json);
  }
  return {};
}

Result<void> DeleteJson(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  WINNOW_ASSIGN(const JsonTarget target, JsonTarget::Of(call, 2));
  std::vector<JsonEdit> edits;
  edits.reserve(target.matches.size());
  for (const JsonMatch& match : target.matches) edits.push_back({match.item, ""});
  if (target.path.steps.empty()) {
    WINNOW_TRY(call.keys.Delete(call.state.db, call.args[1]));
  } else {
    WINNOW_TRY(target.Save(call, edits));
  }
  call.reply.Count(edits.size());
  return {};
}

Result<void> ClearJson(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  WINNOW_ASSIGN(const JsonTarget target, JsonTarget::Of(call, 2));
  WINNOW_TRY(target.CheckKey());
  std::vector<JsonEdit> edits;
  for (const JsonMatch& match : target.matches) {
    const std::string_view type = TypeOfJson(match.value);
    const std::string_view empty = type == "array"                         ? "[]"
                                   : type == "object"                      ? "{}"
                                   : type == "integer" || type == "number" ? "0"
                                                                           : match.value;
    if (empty != match.value) edits.push_back({match.value, std::string(empty)});
  }
  WINNOW_TRY(target.Save(call, edits));
  call.reply.Count(edits.size());
  return {};
}

Result<void> JsonTypes(Call& call) {
  if (call.args.size() > 3) return call.WrongArity();
  WINNOW_ASSIGN(const JsonTarget target, JsonTarget::Of(call, 2));
  Reply& reply = call.reply;
  if (call.state.dialect.wants_maps()) reply.Array(1);
  if (target.key == nullptr || (target.path.is_legacy && target.matches.empty())) {
    reply.Null();
  } else if (target.path.is_legacy) {
    reply.Bulk(TypeOfJson(target.matches[0].value));
  } else {
    reply.Array(target.matches.size());
    for (const JsonMatch& match : target.matches) reply.Bulk(TypeOfJson(match.value));
  }
  return {};
}

constexpr std::array kJsonCommands = std::to_array<Command>({
    {"json.set", -4, kChangesValue, kOneKey, SetJson},
    {"json.merge", 4, kChangesValue, kOneKey, SetJson},
    {"json.mset", -4, Command::kWrites, {1, -1, 3}, SetManyJson},
    {"json.get", -2, kReadsValue, kOneKey, GetJson},
    {"json.mget", -3, Command::kReads, {1, -2, 1}, GetManyJson},
    {"json.del", -2, kChangesValue, kOneKey, DeleteJson},
    {"json.forget", -2, kChangesValue, kOneKey, DeleteJson},
    {"json.clear", -2, kChangesValue, kOneKey, ClearJson},
    {"json.type", -2, kReadsValue, kOneKey, JsonTypes},
});

}  // namespace

std::span<const Command> JsonCommands() { return kJsonCommands; }

}  // namespace winnow::valkey
