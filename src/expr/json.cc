// Stored JSON is valid and has no spaces, so a value's end is found by matching quotes and
// brackets. That copies nothing, stops at what it looks for, and keeps numbers as they were
// written.
#include "expr/json.h"

#include <algorithm>
#include <charconv>

#include "base/utf8.h"
#include "expr/parse.h"

namespace winnow {
namespace {

// `at` is a string's opening quote. Returns the place after its closing one.
std::size_t SkipString(std::string_view json, std::size_t at) {
  for (++at; at < json.size(); ++at) {
    if (json[at] == '"') return at + 1;
    if (json[at] == '\\') ++at;
  }
  return json.size();
}

// Returns the place of the comma or bracket after the value that starts at `at`.
std::size_t SkipValue(std::string_view json, std::size_t at) {
  std::size_t depth = 0;
  while (at < json.size()) {
    const char letter = json[at];
    const bool closes = letter == ']' || letter == '}';
    if (depth == 0 && (closes || letter == ',')) break;
    if (closes) --depth;
    if (letter == '[' || letter == '{') ++depth;
    at = letter == '"' ? SkipString(json, at) : at + 1;
  }
  return at;
}

// Takes the four digits of a \u escape off the front of `rest`.
std::uint32_t TakeCodeUnit(std::string_view& rest) {
  const std::string_view digits = rest.substr(0, 4);
  std::uint32_t unit = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16);
  rest.remove_prefix(digits.size());
  return unit;
}

// `rest` starts after a backslash.
void TakeEscape(std::string_view& rest, std::string& out) {
  constexpr std::string_view kNames = "bfnrt";
  constexpr std::string_view kControls = "\b\f\n\r\t";
  const char name = rest.front();
  rest.remove_prefix(1);
  if (name != 'u') {
    const std::size_t control = kNames.find(name);
    out += control == std::string_view::npos ? name : kControls[control];
    return;
  }
  std::uint32_t code = TakeCodeUnit(rest);
  if (code >= 0xd800 && code < 0xdc00 && rest.starts_with("\\u")) {
    rest.remove_prefix(2);
    code = 0x10000 + ((code & 0x3ff) << 10) + (TakeCodeUnit(rest) & 0x3ff);
  }
  AppendCharacter(code, out);
}

template <class Integer>
std::optional<Integer> WholeOf(std::string_view json) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(json.data(), json.data() + json.size(), value);
  if (error != std::errc() || end != json.data() + json.size()) return std::nullopt;
  return value;
}

}  // namespace

JsonKind KindOfJson(std::string_view json) {
  switch (json.empty() ? 'n' : json[0]) {
    case 'n':
      return JsonKind::kNull;
    case '"':
      return JsonKind::kString;
    case '[':
      return JsonKind::kArray;
    case '{':
      return JsonKind::kObject;
    default:
      return JsonKind::kNumber;
  }
}

long double JsonNumber(std::string_view json) {
  if (json[0] == 't' || json[0] == 'f') return json[0] == 't' ? 1 : 0;
  if (json[0] == '-') {
    if (const auto whole = WholeOf<std::int64_t>(json)) return static_cast<long double>(*whole);
  } else if (const auto whole = WholeOf<std::uint64_t>(json)) {
    return static_cast<long double>(*whole);
  }
  return ParseDouble(json).value_or(0);
}

std::string_view JsonString(std::string_view json, std::string& scratch) {
  if (json.size() < 2) return {};
  std::string_view rest = json.substr(1, json.size() - 2);
  if (rest.find('\\') == std::string_view::npos) return rest;
  scratch.clear();
  while (true) {
    const std::size_t escape = std::min(rest.find('\\'), rest.size());
    scratch += rest.substr(0, escape);
    if (escape + 1 >= rest.size()) return scratch;
    rest.remove_prefix(escape + 1);
    TakeEscape(rest, scratch);
  }
}

void AppendJsonString(std::string_view text, std::string& out) {
  const auto is_special = [](char c) { return c == '"' || c == '\\' || (c & 0xe0) == 0; };
  out += '"';
  for (;;) {
    const std::size_t plain = std::ranges::find_if(text, is_special) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    if (const std::size_t at = std::string_view("\"\\\n\r\t").find(text[plain]);
        at != std::string_view::npos) {
      out += {'\\', "\"\\nrt"[at]};
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(text[plain]));
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

bool JsonItems::Next() {
  if (next_ + 1 >= json_.size()) return false;
  if (json_[0] == '{') {
    const std::size_t colon = SkipString(json_, next_);
    key_ = json_.substr(next_, colon - next_);
    next_ = std::min(colon + 1, json_.size());
  }
  const std::size_t end = SkipValue(json_, next_);
  value_ = json_.substr(next_, end - next_);
  next_ = end + 1;
  return true;
}

std::optional<std::string_view> JsonMember(std::string_view json, std::string_view key,
                                           std::string& scratch) {
  if (KindOfJson(json) != JsonKind::kObject) return std::nullopt;
  for (JsonItems items(json); items.Next();) {
    // An escape is longer than what it stands for.
    if (items.key().size() < key.size() + 2) continue;
    if (JsonString(items.key(), scratch) == key) return items.value();
  }
  return std::nullopt;
}

std::optional<std::string_view> JsonElement(std::string_view json, std::int64_t index) {
  if (KindOfJson(json) != JsonKind::kArray) return std::nullopt;
  for (JsonItems items(json); index >= 0 && items.Next(); --index) {
    if (index == 0) return items.value();
  }
  return std::nullopt;
}

std::string_view JsonText(std::string_view json, std::string& scratch) {
  if (KindOfJson(json) == JsonKind::kString) return JsonString(json, scratch);
  if (json == "true") return "1";
  return json == "false" ? "0" : json;
}

}  // namespace winnow
