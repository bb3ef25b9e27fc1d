#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/lexer.h"
#include "sql/words.h"

namespace winnow::sql {

// A parser's place in its text. It keeps the first error and then acts as if the text had ended, so
// a parser need not check each step: its loops end by themselves, and what it built is dropped.
class TokenReader {
 public:
  TokenReader(std::string_view text, std::size_t from)
      : text_(text), token_(NextToken(text, from)), start_(token_.begin), taken_end_(start_) {}

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] const Token& token() const { return token_; }
  [[nodiscard]] Token Peek() const { return NextToken(text_, token_.end()); }
  // Where the first token starts, and where the last that was taken ends.
  [[nodiscard]] std::size_t start() const { return start_; }
  [[nodiscard]] std::size_t taken_end() const { return taken_end_; }
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

  // Whether it is that keyword or symbol.
  static bool Is(const Token& token, std::string_view word) { return SameWord(token.text, word); }
  [[nodiscard]] bool At(std::string_view word) const { return Is(token_, word); }
  [[nodiscard]] bool At(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool AtEnd() const { return At(Token::Kind::kEnd) || At(";"); }
  [[nodiscard]] bool AtName() const;

  Token Take();
  void SkipTo(std::size_t at);
  bool Accept(std::string_view word) {
    if (!At(word)) return false;
    Take();
    return true;
  }
  // Both or neither.
  bool Accept(std::string_view first, std::string_view second);
  void Expect(std::string_view word);
  // `what` is for the error: "a column's name".
  std::string TakeName(std::string_view what);

  // All of these are about the current token.
  void Expected(std::string_view what);
  void Refuse(std::string_view feature);
  void CheckLimit(std::size_t count, std::size_t most, std::string_view what,
                  std::string_view setting = {}) {
    if (count > most) Fail(ErrorCode::kInvalidInput, PassedLimit(most, what, setting));
  }
  void Fail(ErrorCode code, std::string_view message);

 private:
  std::string_view text_;
  Token token_;
  std::size_t start_;
  std::size_t taken_end_;
  std::optional<Error> error_;
};

}  // namespace winnow::sql
