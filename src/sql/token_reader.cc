#include "sql/token_reader.h"

#include "base/text.h"
#include "base/utf8.h"
#include "expr/parse.h"

namespace winnow::sql {

bool TokenReader::AtName() const {
  return At(Token::Kind::kQuotedName) || (At(Token::Kind::kWord) && !IsReserved(token_.text));
}

Token TokenReader::Take() {
  const Token taken = token_;
  SkipTo(taken.end());
  return taken;
}

void TokenReader::SkipTo(std::size_t at) {
  if (error_) return;
  taken_end_ = at;
  token_ = NextToken(text_, at);
}

bool TokenReader::Accept(std::string_view first, std::string_view second) {
  if (!At(first)) return false;
  const Token next = Peek();
  if (!Is(next, second)) return false;
  SkipTo(next.end());
  return true;
}

void TokenReader::Expect(std::string_view word) {
  if (Accept(word)) return;
  Expected(word.size() == 1 ? fmt::format("'{}'", word) : Upper(word));
}

std::string TokenReader::TakeName(std::string_view what) {
  if (!AtName() || token_.text == "``") {
    Expected(what);
    return {};
  }
  if (!IsValidUtf8(token_.text)) Fail(ErrorCode::kInvalidInput, "a name is not valid UTF-8");
  if (error_) return {};
  const Token name = Take();
  return name.kind == Token::Kind::kWord ? std::string(name.text) : Unquote(name);
}

void TokenReader::Expected(std::string_view what) {
  if (!IsValidUtf8(token_.text))
    return Fail(ErrorCode::kInvalidInput, "the text is not valid UTF-8");
  if (!At(Token::Kind::kUnclosed)) {
    Fail(ErrorCode::kInvalidInput, fmt::format("syntax error: expected {}", what));
    return;
  }
  const char opener = token_.text[0];
  Fail(ErrorCode::kInvalidInput,
       fmt::format("syntax error: a {} is not closed",
                   opener == '/' ? "comment" : (opener == '`' ? "quoted name" : "string")));
}

void TokenReader::Refuse(std::string_view feature) {
  Fail(ErrorCode::kUnsupported, fmt::format("{} is not supported", feature));
}

void TokenReader::Fail(ErrorCode code, std::string_view message) {
  if (error_) return;
  const std::string_view before = text_.substr(0, token_.begin);
  const std::string_view in_line = before.substr(before.rfind('\n') + 1);
  const auto line = 1 + std::count(before.begin(), before.end(), '\n');
  const auto column = 1 + CountCharacters(in_line);
  const std::string place = At(Token::Kind::kEnd)
                                ? "where the text ends"
                                : fmt::format("near '{}'", Excerpt(text_.substr(token_.begin)));
  error_ = Error{code, fmt::format("{} at line {}, column {}, {}", message, line, column, place)};
  token_ = {Token::Kind::kEnd, text_.size(), {}};
}

}  // namespace winnow::sql
