#include "sql/words.h"

#include <algorithm>

#include "base/text.h"

namespace winnow::sql {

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
    const std::string_view item = Trim(text.substr(at, end - at));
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
  const auto is_plain = [](char c) { return IsLetterOrDigit(c) || c == '_'; };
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
