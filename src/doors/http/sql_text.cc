#include "doors/http/sql_text.h"

#include <algorithm>

#include "base/ascii.h"
#include "sql/lexer.h"
#include "sql/session.h"

namespace winnow::http {
namespace {

// Of one expression, which is repeated wherever its name is used.
constexpr std::size_t kExpressionBytesMax = std::size_t{16} << 10;

// Like a.b[0].c
Result<std::string> QuotedPath(std::string_view path, const Json& place) {
  std::string quoted;
  for (;;) {
    const std::string_view name = path.substr(0, path.find_first_of(".["));
    WINNOW_ASSIGN(const std::string step, Quoted(name, place));
    quoted += step;
    for (path.remove_prefix(name.size()); path.starts_with('[');) {
      const std::size_t end = path.find_first_not_of("0123456789", 1);
      if (end == 1 || end == std::string_view::npos || path[end] != ']') break;
      quoted += path.substr(0, end + 1);
      path.remove_prefix(end + 1);
    }
    if (path.empty()) return quoted;
    if (!path.starts_with('.')) return place.Refuse("a path into JSON is like a.b[0].c");
    quoted += '.';
    path.remove_prefix(1);
  }
}

// In parentheses that it cannot close, and with no comment that could hide what follows.
Result<std::string> Enclosed(std::string_view text, const Json& place) {
  using Kind = sql::Token::Kind;
  std::size_t depth = 0;
  std::size_t end = 0;
  for (sql::Token token; (token = sql::NextToken(text, end)).kind != Kind::kEnd;
       end = token.end()) {
    if (token.kind == Kind::kUnclosed) return place.Refuse("a quote or a comment is not closed");
    if (token.text == "?" || token.text == ";" || (token.text == ")" && depth-- == 0)) {
      return place.Refuse(
          fmt::format("'{}' at byte {} is out of place", token.text, token.begin + 1));
    }
    if (token.text == "(") ++depth;
  }
  if (depth != 0) return place.Refuse("a parenthesis is not closed");
  // On a line of its own, so that an error's column is the user's.
  const std::string_view own = text.substr(0, end);
  if (const auto parsed = ParseStatement(fmt::format("SELECT (\n{})", own)); !parsed) {
    std::string message = parsed.error().message;
    constexpr std::string_view kLine = "line 2, ";
    if (const std::size_t at = message.find(kLine); at != std::string::npos) {
      message.erase(at, kLine.size());
    }
    return place.Refuse(message);
  }
  return fmt::format("({})", own);
}

}  // namespace

Sql& Sql::operator<<(std::string_view words) {
  text += words;
  return *this;
}

Sql& Sql::operator<<(Value value) {
  text += '?';
  parameters.push_back(std::move(value));
  return *this;
}

Sql& Sql::operator<<(const Sql& part) {
  text += part.text;
  parameters.insert(parameters.end(), part.parameters.begin(), part.parameters.end());
  return *this;
}

Result<void> CheckGrowth(std::size_t bytes, const Json& place) {
  constexpr std::size_t kGrownBytesMax = std::size_t{4} << 20;
  if (bytes <= kGrownBytesMax) return {};
  return place.Refuse("written out as SQL, the request is over the limit of 4 MiB");
}

Result<std::string> Quoted(std::string_view name, const Json& place) {
  if (name.empty()) return place.Refuse("a name cannot be empty");
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted += '`';
}

Result<void> Operands::Define(const std::string& name, const Json& source) {
  if (Find(name) != nullptr) return source.Refuse("it is given twice");
  WINNOW_ASSIGN(const std::string text, source.String());
  if (text.size() > kExpressionBytesMax) return source.Refuse("it is over the limit of 16 KiB");
  WINNOW_ASSIGN(std::string alias, Quoted(name, source));
  WINNOW_ASSIGN(std::string expression, Enclosed(text, source));
  defined_.push_back({name, std::move(alias), std::move(expression)});
  return {};
}

const Operands::Defined* Operands::Find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(defined_, [&](const Defined& one) { return SameWord(one.name, name); });
  return found == defined_.end() ? nullptr : &*found;
}

Result<std::string> Operands::Resolve(std::string_view name, const Json& place) const {
  if (const Defined* own = Find(name)) return own->expression;
  if (name == "_id") return "id";
  if (name == "_score") return "weight()";
  if (name == "_knn_dist") return "knn_dist()";
  if (name == "_hybrid_score") return "hybrid_score()";
  return QuotedPath(name, place);
}

Result<std::string> Operands::Resolve(const Json& name) const {
  WINNOW_ASSIGN(const std::string text, name.String());
  return Resolve(text, name);
}

}  // namespace winnow::http
