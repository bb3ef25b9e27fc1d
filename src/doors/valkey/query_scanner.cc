#include "doors/valkey/query_scanner.h"

#include <algorithm>

#include "doors/valkey/arguments.h"

namespace winnow::valkey {
namespace {

bool IsNameByte(char c) { return c == '_' || IsLetterOrDigit(c); }

}  // namespace

void QueryScanner::SkipSpaces() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(kQuerySpaces), rest_.size()));
}

bool QueryScanner::AtEnd() {
  SkipSpaces();
  return rest_.empty();
}

bool QueryScanner::At(std::string_view token) {
  SkipSpaces();
  return rest_.starts_with(token);
}

bool QueryScanner::Take(std::string_view token) {
  if (!At(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

bool QueryScanner::TakeKeyword(std::string_view keyword) {
  SkipSpaces();
  if (!SameWord(rest_.substr(0, keyword.size()), keyword)) return false;
  if (rest_.size() > keyword.size() && IsNameByte(rest_[keyword.size()])) return false;
  rest_.remove_prefix(keyword.size());
  return true;
}

Result<void> QueryScanner::Expect(std::string_view token) {
  if (Take(token)) return {};
  return Invalid(fmt::format("Expected `{}`", token));
}

std::string_view QueryScanner::TakeUntil(std::string_view ends) {
  std::size_t size = 0;
  while (size < rest_.size() && ends.find(rest_[size]) == std::string_view::npos)
    size += rest_[size] == '\\' ? 2 : 1;
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view QueryScanner::TakeWord() {
  const std::string_view start = rest_;
  for (;; rest_.remove_prefix(1)) {
    TakeUntil(" \t\r\n()|\"{}[]=");
    if (!rest_.starts_with('=') || rest_.starts_with("=>"))
      return start.substr(0, start.size() - rest_.size());
  }
}

Result<std::string_view> QueryScanner::TakeQuoted(char quote) {
  const std::string_view text = TakeUntil({&quote, 1});
  WINNOW_TRY(Expect({&quote, 1}));
  return text;
}

Result<std::optional<std::string_view>> QueryScanner::ParameterOf(std::string_view token) const {
  if (token.size() < 2 || token[0] != '$') return std::nullopt;
  if (const auto found = parameters_.find(token.substr(1)); found != parameters_.end())
    return found->second;
  return Refuse("No such parameter `{}`", Shown(token.substr(1)));
}

Result<std::string_view> QueryScanner::TakeValue() {
  SkipSpaces();
  const std::string_view token = TakeUntil(" \t\r\n,;|()[]{}");
  if (token.empty()) return Invalid("Expected a value");
  WINNOW_ASSIGN(const std::optional<std::string_view> value, ParameterOf(token));
  return value.value_or(token);
}

Result<const keyspace::Field*> QueryScanner::TakeField() {
  const std::string name = Unescaped(TakeUntil(" \t\r\n:|()=<>!"));
  const keyspace::Field* field = index_.FindField(name);
  if (field != nullptr && !field->notes.contains("NOINDEX")) return field;
  return Invalid(fmt::format("`{}` is {}", Shown(name),
                             field != nullptr ? "NOINDEX" : "not a field of the index"));
}

Failure QueryScanner::Invalid(std::string_view cause) const {
  return Refuse("Invalid filter expression: `{}`. {}, at offset {}", Shown(text_), cause,
                text_.size() - rest_.size());
}

std::string Unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i)
    plain += text[text[i] == '\\' && i + 1 < text.size() ? ++i : i];
  return plain;
}

bool EndsWithStar(std::string_view text) {
  if (!text.ends_with('*')) return false;
  text.remove_suffix(1);
  return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 0;
}

}  // namespace winnow::valkey
