// Cuts text into the tokens of PostgreSQL's dialect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/postgres/syntax/keywords.h"

namespace winnow::pg::grammar {

enum class TokenKind : std::uint8_t {
  kEnd,
  kInvalid,  // Where the lexer failed.
  kWord,
  kQuotedName,
  kString,
  kBitString,
  kInteger,
  kDecimal,
  kParameter,
  kOperator,
  kPunctuation,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  WordClass word_class = WordClass::kFree;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::string text = {};  // Its meaning: folded, unquoted and unescaped, and in base 10.

  // Of keywords, operators and punctuation.
  [[nodiscard]] bool Is(std::string_view spelling) const {
    return (kind == TokenKind::kWord || kind >= TokenKind::kOperator) && text == spelling;
  }
  [[nodiscard]] bool is_label() const {
    return kind == TokenKind::kWord || kind == TokenKind::kQuotedName;
  }
  // Whether it may name a column or a table.
  [[nodiscard]] bool is_name() const { return is_label() && word_class <= WordClass::kColumnOnly; }
};

class Lexer {
 public:
  // `text` is shorter than 4 GiB, and outlives it.
  explicit Lexer(std::string_view text) : text_(text) {}

  // After a failure it goes on from a later byte, which is the end if a quote or comment is open.
  Result<Token> Next();

 private:
  [[nodiscard]] char Peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] Token Make(TokenKind kind, std::string text) const;
  [[nodiscard]] Failure Reject(std::string_view problem) const;

  Result<void> SkipBlanks();
  Result<Token> Word();
  Token NationalPrefix();
  Result<Token> QuotedName();
  // From an opening quote to the last closing one.
  Result<std::string> Quoted(bool has_escapes, std::string_view what);
  bool ResumesString();
  Result<Token> EscapedString();
  Result<Token> BitString(bool is_hexadecimal);
  Result<Token> Dollar();
  Result<Token> Number();
  Result<Token> NumberInBase(int base);
  void AppendDigits(int base, std::string& out);
  Result<Token> RefuseJunk(Token token, std::string_view problem);
  Result<Token> Operator();

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t begin_ = 0;  // Of the token being read.
};

// Cuts it to kIdentifierBytesMax, between characters.
void ClipIdentifier(std::string& name);

// 42601, "`problem` at or near "`near`"", or "at end of input" if that is empty.
Failure SyntaxFailure(std::string_view problem, std::string_view near, std::size_t offset);

}  // namespace winnow::pg::grammar
