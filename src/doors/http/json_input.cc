#include "doors/http/json_input.h"

#include <algorithm>

#include "base/text.h"
#include "doors/http/json_fault.h"
#include "expr/parse.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

// Of a part that lies within `whole`.
std::string PathTo(std::string_view part, std::string_view whole) {
  std::string path;
  while (whole.data() != part.data()) {
    JsonItems items(whole);
    std::size_t place = 0;
    while (items.Next() && items.value().data() + items.value().size() <= part.data()) ++place;
    if (KindOfJson(whole) == JsonKind::kArray) {
      path += fmt::format("[{}]", place);
    } else {
      std::string scratch;
      path += (path.empty() ? "" : ".") + sql::Excerpt(JsonString(items.key(), scratch));
    }
    whole = items.value();
  }
  return path.empty() ? "the request" : path;
}

// A few copies of the text, and a place on the parser's tape for each value.
std::size_t BytesToParse(std::string_view text) {
  constexpr std::size_t kUncountedBytesMax = std::size_t{32} << 10;
  if (text.size() <= kUncountedBytesMax) return 0;
  const auto starts_value = [](char c) { return c == ',' || c == ':' || c == '['; };
  return 4 * text.size() + 32 * std::ranges::count_if(text, starts_value);
}

}  // namespace

Failure Json::Refuse(std::string_view why) const {
  return Fail(ErrorCode::kInvalidInput, "{}: {}", PathTo(text_, root_), why);
}

Result<std::string> Json::String() const {
  if (kind() != JsonKind::kString) return Refuse("expected a string");
  std::string scratch;
  return std::string(JsonString(text_, scratch));
}

Result<std::int64_t> Json::Count() const {
  const Result<std::int64_t> count = ParseInteger(text_);
  if (!count || *count < 0) return Refuse("expected a whole number that is not negative");
  return *count;
}

Result<bool> Json::Switch() const {
  if (text_ == "true" || text_ == "1") return true;
  if (text_ == "false" || text_ == "0") return false;
  return Refuse("expected true or false");
}

Result<Value> Json::Number() const {
  if (std::optional<Value> number = TryParseNumber(text_)) return std::move(*number);
  return Refuse("expected a number");
}

Result<Value> Json::Scalar() const {
  if (text_ == "true" || text_ == "false") return Value::Bool(text_ == "true");
  if (kind() == JsonKind::kNumber) return Number();
  if (kind() != JsonKind::kString) return Refuse("expected a string, a number, true or false");
  return Value::String(*String());
}

Result<std::vector<Member>> Json::Members() const {
  if (kind() != JsonKind::kObject) return Refuse("expected an object");
  std::vector<Member> members;
  std::string scratch;
  for (JsonItems items(text_); items.Next();) {
    if (members.size() == kJsonItemsMax)
      return Refuse("it has over " + Counted(kJsonItemsMax, "key"));
    members.push_back({std::string(JsonString(items.key(), scratch)), Part(items.value())});
  }
  return members;
}

Result<std::vector<Json>> Json::List() const {
  if (kind() != JsonKind::kArray) return std::vector{*this};
  std::vector<Json> list;
  for (JsonItems items(text_); items.Next();) {
    if (list.size() == kJsonItemsMax)
      return Refuse("it has over " + Counted(kJsonItemsMax, "item"));
    list.push_back(Part(items.value()));
  }
  return list;
}

Result<Keys> Keys::Of(const Json& object) {
  WINNOW_ASSIGN(std::vector<Member> members, object.Members());
  std::erase_if(members, [](const Member& one) { return one.value.kind() == JsonKind::kNull; });
  return Keys(object, std::move(members));
}

std::optional<Json> Keys::Take(std::string_view key, std::string_view synonym) {
  const auto found = std::ranges::find_if(members_, [&](const Member& one) {
    return one.key == key || (!synonym.empty() && one.key == synonym);
  });
  if (found == members_.end()) return std::nullopt;
  taken_.emplace_back(key);
  if (!synonym.empty()) taken_.emplace_back(synonym);
  const Json value = found->value;
  members_.erase(found);
  return value;
}

Result<Json> Keys::Need(std::string_view key, std::string_view synonym) {
  if (const std::optional<Json> value = Take(key, synonym)) return *value;
  return object_.Refuse(fmt::format("it needs \"{}\"", key));
}

Result<void> Keys::Finish() const {
  if (members_.empty()) return {};
  const bool is_repeated = std::ranges::count(taken_, members_[0].key) > 0;
  return members_[0].value.Refuse(is_repeated ? "it is given twice"
                                              : "this key is unknown, or not supported here");
}

Result<Json> JsonDocument::Parse(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  WINNOW_TRY(held_.Resize(BytesToParse(text), "the request's JSON"));
  Result<Value> parsed = ParseJson(text);
  if (!parsed) {
    return Fail(Error{parsed.error().code, FindJsonFault(text).value_or(parsed.error().message)});
  }
  text_ = std::move(*parsed);
  return Json(text_.bytes(), text_.bytes());
}

}  // namespace winnow::http
