#include "sql/words.h"

#include "base/text.h"

namespace winnow::sql {

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = FoldCase(c);
  return lower;
}

std::string Upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  return upper;
}

std::string PassedLimit(std::size_t most, std::string_view what, std::string_view setting) {
  const std::string message = fmt::format("the limit of {} {} is passed", WithCommas(most), what);
  return setting.empty() ? message : fmt::format("{} ({})", message, setting);
}

std::string Excerpt(std::string_view text) {
  constexpr std::size_t kExcerptBytes = 64;
  std::string_view start = Shortened(text, kExcerptBytes);
  start = start.substr(0, start.find_first_of("\r\n"));
  return Printable(start) + (start.size() < text.size() ? "..." : "");
}

std::vector<std::string> SplitList(std::string_view text, std::string_view separators) {
  std::vector<std::string> items;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
    std::string_view item = text.substr(at, end - at);
    while (!item.empty() && IsSpace(item.front())) item.remove_prefix(1);
    while (!item.empty() && IsSpace(item.back())) item.remove_suffix(1);
    if (!item.empty()) items.emplace_back(item);
    at = end + 1;
  }
  return items;
}

std::string QuoteString(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

std::string QuoteName(std::string_view name) {
  const auto is_plain = [](char c) {
    return IsDigit(c) || c == '_' || (FoldCase(c) >= 'a' && FoldCase(c) <= 'z');
  };
  if (!name.empty() && !IsDigit(name[0]) && std::all_of(name.begin(), name.end(), is_plain) &&
      !IsReserved(name)) {
    return std::string(name);
  }
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

bool IsReserved(std::string_view word) {
  return IsOneOf(
      word, {"and",  "as",     "between", "case",   "default", "distinct", "div",   "else", "false",
             "from", "having", "if",      "in",     "is",      "like",     "limit", "not",  "null",
             "or",   "order",  "primary", "select", "then",    "true",     "when",  "where"});
}

}  // namespace winnow::sql
