#include "expr/json_edit.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "expr/json.h"

namespace winnow {
namespace {

Failure TooLong(std::size_t bytes_max) {
  return Fail(ErrorCode::kInvalidInput, "the JSON would be longer than the limit of {} bytes",
              WithCommas(bytes_max));
}

void AppendStyled(std::string_view json, const JsonStyle& style, std::size_t depth,
                  std::size_t bytes_max, std::string& out) {
  if (KindOfJson(json) < JsonKind::kArray || json.size() == 2) {
    out += json;
    return;
  }
  const auto start_line = [&](std::size_t levels) {
    out += style.newline;
    for (; levels > 0 && out.size() <= bytes_max; --levels) out += style.indent;
  };
  char before = json.front();
  for (JsonItems items(json); items.Next() && out.size() <= bytes_max; before = ',') {
    out += before;
    start_line(depth + 1);
    if (!items.key().empty()) out.append(items.key()).append(":").append(style.space);
    AppendStyled(items.value(), style, depth + 1, bytes_max, out);
  }
  start_line(depth);
  out += json.back();
}

}  // namespace

Result<std::string> EditJson(std::string_view json, std::vector<JsonEdit>& edits,
                             std::size_t bytes_max) {
  std::ranges::stable_sort(edits, {}, [](const JsonEdit& edit) { return edit.part.data(); });
  std::string edited;
  std::vector<JsonEdit> made;
  const char* copied = json.data();
  bool nests = false;
  for (JsonEdit& edit : edits) {
    if (edit.part.data() < copied) continue;
    edited.append(copied, edit.part.begin()).append(edit.text);
    if (edited.size() > bytes_max) return TooLong(bytes_max);
    copied = edit.part.data() + edit.part.size();
    if (edit.text.empty() && *copied == ',') {
      ++copied;
    } else if (edit.text.empty() && edited.ends_with(',')) {
      edited.pop_back();
    }
    nests |= edit.text.find_first_of("[{") != std::string::npos;
    made.push_back(std::move(edit));
  }
  edited.append(copied, json.data() + json.size());
  edits = std::move(made);
  if (edited.size() > bytes_max) return TooLong(bytes_max);
  if (nests && KindOfJson(edited) >= JsonKind::kArray) WINNOW_TRY(ParseJson(edited));
  return edited;
}

std::string MergeJson(std::string_view target, std::string_view patch) {
  if (KindOfJson(patch) != JsonKind::kObject) return std::string(patch);
  std::vector<std::pair<std::string_view, std::string>> members;  // Empty once it is removed.
  std::unordered_map<std::string, std::size_t> places;
  std::string scratch;
  const auto value_of = [&](std::string_view key) -> std::string& {
    const auto [place, is_new] = places.emplace(JsonString(key, scratch), members.size());
    if (is_new) members.emplace_back(key, "");
    return members[place->second].second;
  };
  for (JsonItems items(KindOfJson(target) == JsonKind::kObject ? target : "{}"); items.Next();) {
    if (std::string& value = value_of(items.key()); value.empty()) value = items.value();
  }
  for (JsonItems items(patch); items.Next();) {
    std::string& value = value_of(items.key());
    value = items.value() == "null" ? "" : MergeJson(value, items.value());
  }
  std::string merged = "{";
  for (const auto& [key, value] : members) {
    if (!value.empty())
      merged.append(merged.size() > 1 ? "," : "").append(key).append(":").append(value);
  }
  return merged + '}';
}

std::vector<std::string_view> JsonElements(std::string_view array) {
  std::vector<std::string_view> elements;
  for (JsonItems items(array); items.Next();) elements.push_back(items.value());
  return elements;
}

std::string JsonArrayOf(std::span<const std::string_view> elements) {
  std::string array = "[";
  for (const std::string_view element : elements)
    array.append(array.size() > 1 ? "," : "").append(element);
  return array + ']';
}

Result<std::string> StyleJson(std::string_view json, const JsonStyle& style,
                              std::size_t bytes_max) {
  std::string styled;
  AppendStyled(json, style, 0, bytes_max, styled);
  if (styled.size() > bytes_max) return TooLong(bytes_max);
  return styled;
}

}  // namespace winnow
