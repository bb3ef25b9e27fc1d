#include "sql/postgres/syntax/lexer.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "base/utf8.h"
#include "sql/postgres/syntax/escapes.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::grammar {
namespace {

constexpr std::size_t kQuotedInErrorBytesMax = 1024;

bool StartsWord(char c) { return IsLetter(c) || c == '_' || (c & 0x80) != 0; }

bool ContinuesWord(char c) { return StartsWord(c) || IsDigit(c) || c == '$'; }

bool IsOperatorSign(char c) {
  return std::string_view("+-*/<>=~!@#%^&|`?").find(c) != std::string_view::npos;
}

}  // namespace

void ClipIdentifier(std::string& name) { name.resize(Shortened(name, kIdentifierBytesMax).size()); }

Failure SyntaxFailure(std::string_view problem, std::string_view near, std::size_t offset) {
  if (near.empty()) return At(offset, Raise("42601", "{} at end of input", problem).value());
  near = Shortened(near, kQuotedInErrorBytesMax);
  return At(offset, Raise("42601", "{} at or near \"{}\"", problem, near).value());
}

Token Lexer::Make(TokenKind kind, std::string text) const {
  return {kind, WordClass::kFree, static_cast<std::uint32_t>(begin_),
          static_cast<std::uint32_t>(at_), std::move(text)};
}

Failure Lexer::Reject(std::string_view problem) const {
  return SyntaxFailure(problem, text_.substr(begin_, at_ - begin_), begin_);
}

Result<Token> Lexer::Next() {
  WINNOW_TRY(SkipBlanks());
  begin_ = at_;
  if (at_ == text_.size()) return Make(TokenKind::kEnd, {});
  const char c = Peek();
  if (IsDigit(c) || (c == '.' && IsDigit(Peek(1)))) return Number();
  if (Peek(1) == '\'') {
    const char prefix = FoldCase(c);
    if (prefix == 'e') return EscapedString();
    if (prefix == 'b' || prefix == 'x') return BitString(prefix == 'x');
    if (prefix == 'n') return NationalPrefix();
  }
  if (c == '\'') {
    WINNOW_ASSIGN(std::string contents, Quoted(false, "quoted string"));
    return Make(TokenKind::kString, std::move(contents));
  }
  if (FoldCase(c) == 'u' && Peek(1) == '&' && (Peek(2) == '\'' || Peek(2) == '"')) {
    at_ += 2;
    return At(begin_, Unsupported("U& quoting").value());
  }
  if (StartsWord(c)) return Word();
  if (c == '"') return QuotedName();
  if (c == '$') return Dollar();
  if (IsOperatorSign(c)) return Operator();
  at_ += c == ':' && (Peek(1) == ':' || Peek(1) == '=') ? 2 : 1;
  return Make(TokenKind::kPunctuation, std::string(text_.substr(begin_, at_ - begin_)));
}

Result<void> Lexer::SkipBlanks() {
  for (;;) {
    while (IsSpace(Peek())) ++at_;
    if (Peek() == '-' && Peek(1) == '-') {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      continue;
    }
    if (Peek() != '/' || Peek(1) != '*') return {};
    begin_ = at_;
    std::size_t open = 0;
    do {
      if (at_ == text_.size()) return Reject("unterminated /* comment");
      const std::string_view pair = text_.substr(at_, 2);
      if (pair == "/*") ++open;
      if (pair == "*/") --open;
      at_ += pair == "/*" || pair == "*/" ? 2 : 1;
    } while (open > 0);
  }
}

Result<Token> Lexer::Word() {
  while (ContinuesWord(Peek())) ++at_;
  const std::string_view word = text_.substr(begin_, at_ - begin_);
  Token token = Make(TokenKind::kWord, std::string(Shortened(word, kIdentifierBytesMax)));
  for (char& c : token.text) c = FoldCase(c);
  token.word_class = ClassOfWord(token.text);
  return token;
}

// N'x' is nchar 'x'.
Token Lexer::NationalPrefix() {
  ++at_;
  Token token = Make(TokenKind::kWord, "nchar");
  token.word_class = ClassOfWord(token.text);
  return token;
}

Result<Token> Lexer::QuotedName() {
  WINNOW_ASSIGN(std::string name, Quoted(false, "quoted identifier"));
  if (name.empty()) return Reject("zero-length delimited identifier");
  ClipIdentifier(name);
  return Make(TokenKind::kQuotedName, std::move(name));
}

Result<std::string> Lexer::Quoted(bool has_escapes, std::string_view what) {
  const char quote = text_[at_++];
  std::string contents;
  for (;;) {
    const std::size_t stop = has_escapes ? text_.find_first_of("'\\", at_) : text_.find(quote, at_);
    if (stop == std::string_view::npos) {
      at_ = text_.size();
      return Reject(fmt::format("unterminated {}", what));
    }
    contents += text_.substr(at_, stop - at_);
    at_ = stop + 1;
    if (text_[stop] == '\\') {
      contents += text_.substr(stop, 2);
      at_ = std::min(stop + 2, text_.size());
    } else if (Peek() == quote) {
      contents += text_[at_++];
    } else if (quote == '"' || !ResumesString()) {
      return contents;
    }
  }
}

// Strings with only a line's end between them are one.
bool Lexer::ResumesString() {
  bool has_line_end = false;
  std::size_t ahead = 0;
  for (; IsSpace(Peek(ahead)); ++ahead) has_line_end |= Peek(ahead) == '\n' || Peek(ahead) == '\r';
  if (!has_line_end || Peek(ahead) != '\'') return false;
  at_ += ahead + 1;
  return true;
}

Result<Token> Lexer::EscapedString() {
  ++at_;
  WINNOW_ASSIGN(const std::string escaped, Quoted(true, "quoted string"));
  Result<std::string> contents = ReplaceEscapes(escaped);
  if (!contents) return At(begin_, std::move(contents.error()));
  return Make(TokenKind::kString, std::move(*contents));
}

Result<Token> Lexer::BitString(bool is_hexadecimal) {
  ++at_;
  WINNOW_ASSIGN(
      const std::string digits,
      Quoted(false, is_hexadecimal ? "hexadecimal string literal" : "bit string literal"));
  const int width = is_hexadecimal ? 4 : 1;
  std::string bits;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int digit = HexValue(digits[i]);
    if (digit >= 1 << width) {
      std::size_t size = 1;
      while (i + size < digits.size() && ContinuesCharacter(digits[i + size])) ++size;
      return At(begin_, Raise("22P02", "\"{}\" is not a valid {} digit", digits.substr(i, size),
                              is_hexadecimal ? "hexadecimal" : "binary")
                            .value());
    }
    for (int bit = width - 1; bit >= 0; --bit) bits += (digit >> bit & 1) != 0 ? '1' : '0';
  }
  return Make(TokenKind::kBitString, std::move(bits));
}

Result<Token> Lexer::Dollar() {
  ++at_;
  if (IsDigit(Peek())) {
    std::string digits;
    while (IsDigit(Peek())) digits += text_[at_++];
    return RefuseJunk(Make(TokenKind::kParameter, std::move(digits)),
                      "trailing junk after parameter");
  }
  std::size_t size = 0;
  while (Peek(size) != '$' && ContinuesWord(Peek(size))) ++size;
  if (Peek(size) != '$') return Make(TokenKind::kPunctuation, "$");
  const std::string_view tag = text_.substr(begin_, size + 2);
  const std::size_t first = begin_ + tag.size();
  const std::size_t last = text_.find(tag, first);
  at_ = last == std::string_view::npos ? text_.size() : last + tag.size();
  if (last == std::string_view::npos) return Reject("unterminated dollar-quoted string");
  return Make(TokenKind::kString, std::string(text_.substr(first, last - first)));
}

// One underscore may stand between digits.
void Lexer::AppendDigits(int base, std::string& out) {
  while (HexValue(Peek()) < base) {
    out += text_[at_++];
    if (Peek() == '_' && HexValue(Peek(1)) < base) ++at_;
  }
}

Result<Token> Lexer::RefuseJunk(Token token, std::string_view problem) {
  if (!StartsWord(Peek())) return token;
  while (ContinuesWord(Peek())) ++at_;
  return Reject(problem);
}

Result<Token> Lexer::Number() {
  if (Peek() == '0') {
    const char letter = FoldCase(Peek(1));
    const int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    if (HexValue(Peek(Peek(2) == '_' ? 3 : 2)) < base) return NumberInBase(base);
  }
  TokenKind kind = TokenKind::kInteger;
  std::string number;
  AppendDigits(10, number);
  if (Peek() == '.' && Peek(1) != '.') {
    kind = TokenKind::kDecimal;
    number += text_[at_++];
    AppendDigits(10, number);
  }
  const std::size_t mark = Peek(1) == '+' || Peek(1) == '-' ? 2 : 1;
  if (FoldCase(Peek()) == 'e' && IsDigit(Peek(mark))) {
    kind = TokenKind::kDecimal;
    number += text_.substr(at_, mark);
    at_ += mark;
    AppendDigits(10, number);
  }
  return RefuseJunk(Make(kind, std::move(number)), "trailing junk after numeric literal");
}

Result<Token> Lexer::NumberInBase(int base) {
  at_ += Peek(2) == '_' ? 3 : 2;
  std::string digits;
  AppendDigits(base, digits);
  std::uint64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value, base).ec !=
      std::errc{}) {
    return At(begin_, Unsupported("a non-decimal integer of more than 64 bits").value());
  }
  return RefuseJunk(Make(TokenKind::kInteger, std::to_string(value)),
                    "trailing junk after numeric literal");
}

Result<Token> Lexer::Operator() {
  do {
    ++at_;
  } while (at_ - begin_ <= kIdentifierBytesMax && IsOperatorSign(Peek()) &&
           text_.substr(at_, 2) != "--" && text_.substr(at_, 2) != "/*");
  std::string_view sign = text_.substr(begin_, at_ - begin_);
  // So that `a<-1` reads as in standard SQL.
  if (sign.find_first_of("~!@#%^&|`?") == std::string_view::npos) {
    while (sign.size() > 1 && (sign.back() == '+' || sign.back() == '-')) sign.remove_suffix(1);
  }
  at_ = begin_ + sign.size();
  if (sign.size() > kIdentifierBytesMax) return Reject("operator too long");
  if (sign == "=>") return Make(TokenKind::kPunctuation, "=>");
  return Make(TokenKind::kOperator, std::string(sign == "!=" ? "<>" : sign));
}

}  // namespace winnow::pg::grammar
