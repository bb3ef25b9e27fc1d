#include "sql/lexer.h"

#include "sql/session.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::size_t kNever = std::string_view::npos;

bool IsWordByte(char c) { return IsLetterOrDigit(c) || c == '_' || c == '$' || (c & 0x80) != 0; }

bool IsQuote(char c) { return c == '\'' || c == '"' || c == '`'; }

char At(std::string_view text, std::size_t at) { return at < text.size() ? text[at] : '\0'; }

// Text that was pasted from a page has no-break spaces, and joined files have byte order marks.
std::size_t SpaceLength(std::string_view text, std::size_t at) {
  const char first = At(text, at);
  if ((first & 0x80) == 0) return IsSpace(first) ? 1 : 0;
  if (text.substr(at).starts_with("\xc2\xa0")) return 2;
  return text.substr(at).starts_with("\xef\xbb\xbf") ? 3 : 0;
}

bool IsInWord(std::string_view text, std::size_t at) {
  return IsWordByte(At(text, at)) && SpaceLength(text, at) == 0;
}

// `at` if no comment starts there, and kNever if one does that is not closed.
std::size_t EndOfComment(std::string_view text, std::size_t at) {
  const char first = text[at], second = At(text, at + 1);
  // Without the space, 1--1 would be 1.
  if (first == '#' ||
      (first == '-' && second == '-' && (at + 2 == text.size() || SpaceLength(text, at + 2) > 0))) {
    return std::min(text.find_first_of("\r\n", at), text.size());
  }
  if (first != '/' || second != '*') return at;
  const std::size_t close = text.find("*/", at + 2);
  return close == kNever ? kNever : close + 2;
}

std::size_t EndOfQuoted(std::string_view text, std::size_t at) {
  const char quote = text[at];
  while ((at = text.find(quote, at + 1)) != kNever) {
    std::size_t backslashes = 0;
    while (quote != '`' && text[at - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 1) continue;
    if (At(text, ++at) != quote) return at;
  }
  return kNever;
}

std::size_t SkipDigits(std::string_view text, std::size_t at) {
  while (IsDigit(At(text, at))) ++at;
  return at;
}

std::size_t EndOfNumber(std::string_view text, std::size_t at) {
  at = SkipDigits(text, at);
  if (At(text, at) == '.') at = SkipDigits(text, at + 1);
  if (FoldCase(At(text, at)) != 'e') return at;
  const std::size_t digits = At(text, at + 1) == '-' || At(text, at + 1) == '+' ? at + 2 : at + 1;
  return IsDigit(At(text, digits)) ? SkipDigits(text, digits) : at;
}

// In j.5 and j[0].5, the point does not start a number.
bool StartsNumber(std::string_view text, std::size_t at) {
  if (IsDigit(text[at])) return true;
  if (text[at] != '.' || !IsDigit(At(text, at + 1))) return false;
  return at == 0 || !(IsWordByte(text[at - 1]) || text[at - 1] == ']' || text[at - 1] == '`');
}

std::size_t SymbolLength(std::string_view text) {
  if (std::string_view("<>!:|&@=").find(text[0]) == kNever) return 1;
  for (const std::string_view symbol :
       {"<=>", "<=", ">=", "<>", "!=", "==", "<<", ">>", ":=", "||", "&&", "@@"}) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  return 1;
}

std::string_view Unescape(const char& c) {
  switch (c) {
    case '0':
      return {"\0", 1};
    case 'b':
      return "\b";
    case 'n':
      return "\n";
    case 'r':
      return "\r";
    case 't':
      return "\t";
    case 'Z':
      return "\x1a";
    case '%':  // These two keep their backslash, for LIKE.
      return "\\%";
    case '_':
      return "\\_";
    default:
      return {&c, 1};
  }
}

}  // namespace

Token NextToken(std::string_view text, std::size_t from) {
  using enum Token::Kind;
  std::size_t at = from;
  const auto token = [&](Token::Kind kind, std::size_t end) {
    return Token{end == kNever ? kUnclosed : kind, at, text.substr(at, end - at)};
  };
  while (true) {
    while (const std::size_t space = SpaceLength(text, at)) at += space;
    if (at >= text.size()) return {kEnd, text.size(), {}};
    const std::size_t end = EndOfComment(text, at);
    if (end == at) break;
    if (end == kNever) return token(kUnclosed, end);
    at = end;
  }

  if (IsQuote(text[at])) {
    return token(text[at] == '`' ? kQuotedName : kString, EndOfQuoted(text, at));
  }
  if (StartsNumber(text, at)) {
    const std::size_t end = EndOfNumber(text, at);
    if (end != SkipDigits(text, at)) return token(kReal, end);
    if (!IsInWord(text, end)) return token(kInteger, end);  // But 128M is a word.
  }
  std::size_t end = at;
  while (IsInWord(text, end)) ++end;
  return end != at ? token(kWord, end) : token(kSymbol, at + SymbolLength(text.substr(at)));
}

std::string Unquote(const Token& token) {
  const char quote = token.text[0];
  const std::string_view inside = token.text.substr(1, token.text.size() - 2);
  if (inside.find(quote) == kNever && inside.find('\\') == kNever) return std::string(inside);
  std::string plain;
  plain.reserve(inside.size());
  for (std::size_t at = 0; at < inside.size(); ++at) {
    if (inside[at] == '\\' && quote != '`') {
      plain += Unescape(inside[++at]);
    } else {
      plain += inside[at];
      if (inside[at] == quote) ++at;
    }
  }
  return plain;
}

}  // namespace winnow::sql

std::size_t winnow::CompleteStatementLength(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == ';') return at + 1;
    const std::size_t end =
        sql::IsQuote(text[at]) ? sql::EndOfQuoted(text, at) : sql::EndOfComment(text, at);
    at = std::max(end, at + 1);
  }
  return 0;
}
