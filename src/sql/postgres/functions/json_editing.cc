// New jsonb from old.
#include <algorithm>
#include <unordered_set>

#include "sql/postgres/functions/json_values.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/jsonb.h"

namespace winnow::pg::builtin {
namespace {

bool IsJsonContainer(std::string_view json) { return json[0] == '[' || json[0] == '{'; }

// Writes an array or an object, in the likeness of another.
class JsonItemWriter {
 public:
  explicit JsonItemWriter(std::string_view like) : text_(1, like[0]) {}

  // `key` is a JSON string, and counts only in an object.
  void Add(std::string_view key, std::string_view value) {
    if (text_.size() > 1) text_ += ',';
    if (text_[0] == '{') text_.append(key).append(":");
    text_ += value;
  }
  std::string Finish() { return std::move(text_ += text_[0] == '{' ? '}' : ']'); }

 private:
  std::string text_;
};

Out JoinJson(In in) {
  const bool are_objects = in.bytes(0)[0] == '{' && in.bytes(1)[0] == '{';
  const std::string_view like = are_objects ? "{" : "[";
  JsonItemWriter joined(like);
  for (const Datum& side : in.arguments) {
    if (side.bytes.starts_with(like)) {
      for (JsonItems items(side.bytes); items.Next();) joined.Add(items.key(), items.value());
    } else {
      joined.Add({}, side.bytes);
    }
  }
  return FinishJson(TypeId::kJsonb, joined.Finish());
}

// Of an object its keys, and of an array its strings.
Out DropJsonKeys(In in) {
  const std::string_view json = in.bytes(0);
  if (!IsJsonContainer(json)) return Raise("22023", "cannot delete from scalar");
  std::unordered_set<std::string_view> dropped;
  if (in.types[1].is_array) {
    for (const Datum key : ArrayView(in.types[1], in.bytes(1))) {
      if (!key.is_null) dropped.insert(key.bytes);
    }
  } else {
    dropped.insert(in.bytes(1));
  }
  JsonItemWriter kept(json);
  std::string scratch;
  for (JsonItems items(json); items.Next();) {
    const std::string_view name = json[0] == '{' ? items.key() : items.value();
    if (name[0] == '"' && dropped.contains(JsonString(name, scratch))) continue;
    kept.Add(items.key(), items.value());
  }
  return JsonValue(kept.Finish());
}

// Changes what lies at the end of a path. A path that leads nowhere changes nothing.
struct PathEdit {
  enum class Action : std::uint8_t { kDelete, kReplace, kSet, kInsertBefore, kInsertAfter };

  [[nodiscard]] Result<std::string> Apply(std::string_view json, std::size_t level) const {
    if (level == path.size()) return std::string(json);
    if (path[level].is_null)
      return Raise("22004", "path element at position {} is null", level + 1);
    if (!IsJsonContainer(json)) return std::string(json);
    const std::string_view step = path[level].bytes;
    std::optional<std::int64_t> index = IndexOfStep(step);
    if (json[0] == '[' && !index) {
      return Raise("22P02", "path element at position {} is not an integer: \"{}\"", level + 1,
                   step);
    }
    if (json[0] == '[' && *index < 0) *index += static_cast<std::int64_t>(CountJsonItems(json));
    const bool is_last = level + 1 == path.size();
    bool is_to_add = is_last && action >= Action::kSet;
    JsonItemWriter edited(json);
    if (json[0] == '[' && *index < 0 && std::exchange(is_to_add, false)) edited.Add({}, value);
    std::string scratch;
    std::int64_t place = 0;
    for (JsonItems items(json); items.Next(); ++place) {
      if (json[0] == '[' ? place != *index : JsonString(items.key(), scratch) != step) {
        edited.Add(items.key(), items.value());
      } else if (is_last) {
        if (json[0] == '{' && action > Action::kSet)
          return Raise("22023", "cannot replace existing key");
        Act(items, edited);
        is_to_add = false;
      } else {
        WINNOW_ASSIGN(const std::string inner, Apply(items.value(), level + 1));
        edited.Add(items.key(), inner);
      }
    }
    if (is_to_add) {
      std::string key;
      AppendJsonbString(step, key);
      edited.Add(key, value);
    }
    return edited.Finish();
  }

  void Act(const JsonItems& item, JsonItemWriter& edited) const {
    if (action == Action::kInsertAfter) edited.Add({}, item.value());
    if (action != Action::kDelete) edited.Add(item.key(), value);
    if (action == Action::kInsertBefore) edited.Add({}, item.value());
  }

  ArrayView path;
  Action action;
  std::string_view value;
};

Out EditJsonAtPath(In in, PathEdit::Action action) {
  if (!IsJsonContainer(in.bytes(0))) {
    return Raise("22023", "cannot {} path in scalar", in.size() == 2 ? "delete" : "set");
  }
  const PathEdit edit = {{in.types[1], in.bytes(1)}, action, in.size() > 2 ? in.bytes(2) : ""};
  WINNOW_ASSIGN(const std::string text, edit.Apply(in.bytes(0), 0));
  return FinishJson(TypeId::kJsonb, text);
}

Out DropJsonPath(In in) { return EditJsonAtPath(in, PathEdit::Action::kDelete); }

Out SetJsonPath(In in) {
  const bool creates = in.size() < 4 || in.integer(3) != 0;
  return EditJsonAtPath(in, creates ? PathEdit::Action::kSet : PathEdit::Action::kReplace);
}

Out InsertAtJsonPath(In in) {
  const bool is_after = in.size() > 3 && in.integer(3) != 0;
  return EditJsonAtPath(
      in, is_after ? PathEdit::Action::kInsertAfter : PathEdit::Action::kInsertBefore);
}

Out DropJsonElement(In in) {
  const std::string_view json = in.bytes(0);
  if (json[0] == '{') return Raise("22023", "cannot delete from object using integer index");
  if (json[0] != '[') return Raise("22023", "cannot delete from scalar");
  std::int64_t before = in.integer(1);
  if (before < 0) before += static_cast<std::int64_t>(CountJsonItems(json));
  JsonItemWriter kept(json);
  for (JsonItems items(json); items.Next(); --before) {
    if (before != 0) kept.Add({}, items.value());
  }
  return JsonValue(kept.Finish());
}

std::string WithoutNullMembers(std::string_view json) {
  if (!IsJsonContainer(json)) return std::string(json);
  JsonItemWriter kept(json);
  for (JsonItems items(json); items.Next();) {
    if (json[0] == '{' && items.value() == "null") continue;
    kept.Add(items.key(), WithoutNullMembers(items.value()));
  }
  return kept.Finish();
}

Out StripJsonNulls(In in) { return JsonValue(WithoutNullMembers(in.bytes(0))); }

constexpr auto kJsonEditingRoutines = std::to_array<Routine>({
    {"||", "jsonb jsonb -> jsonb", JoinJson},
    {"jsonb_concat", "jsonb jsonb -> jsonb", JoinJson},
    {"-", "jsonb text -> jsonb", DropJsonKeys},
    {"-", "jsonb text[] -> jsonb", DropJsonKeys},
    {"-", "jsonb int4 -> jsonb", DropJsonElement},
    {"#-", "jsonb text[] -> jsonb", DropJsonPath},
    {"jsonb_set", "jsonb text[] jsonb -> jsonb", SetJsonPath},
    {"jsonb_set", "jsonb text[] jsonb bool -> jsonb", SetJsonPath},
    {"jsonb_insert", "jsonb text[] jsonb -> jsonb", InsertAtJsonPath},
    {"jsonb_insert", "jsonb text[] jsonb bool -> jsonb", InsertAtJsonPath},
    {"jsonb_strip_nulls", "jsonb -> jsonb", StripJsonNulls},
    {"json_strip_nulls", "json -> json", StripJsonNulls},
});

}  // namespace

Family JsonEditingRoutines() { return kJsonEditingRoutines; }

}  // namespace winnow::pg::builtin
