#include "sql/postgres/syntax/token_stream.h"

#include <algorithm>
#include <charconv>

#include "base/ascii.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::grammar {
namespace {

std::string_view TakeFirstWord(std::string_view& phrase) {
  const std::string_view word = phrase.substr(0, phrase.find(' '));
  phrase.remove_prefix(std::min(word.size() + 1, phrase.size()));
  return word;
}

}  // namespace

TokenStream::TokenStream(std::string_view text, std::size_t depth_max)
    : text_(text), depth_max_(depth_max), lexer_(text) {
  if (text.size() > sql::kStatementBytesMax) {
    Stop(Raise("54000", "a query may have at most {} bytes", sql::kStatementBytesMax).value());
  }
}

const Token& TokenStream::Peek(std::size_t ahead) {
  if (error_) return end_;
  for (; lexed_ <= taken_ + ahead; ++lexed_) {
    Result<Token> token = lexer_.Next();
    if (!token && !lexer_error_) lexer_error_ = std::move(token.error());
    ahead_[lexed_ % kLookAheadMax] = token ? std::move(*token) : Token{TokenKind::kInvalid};
  }
  return ahead_[(taken_ + ahead) % kLookAheadMax];
}

Token TokenStream::Take() {
  if (Peek().kind <= TokenKind::kInvalid) {
    Reject();
    return end_;
  }
  taken_end_ = Peek().end;
  return std::move(ahead_[taken_++ % kLookAheadMax]);
}

std::size_t TokenStream::Match(std::string_view phrase) {
  std::size_t count = 0;
  while (!phrase.empty()) {
    if (!Peek(count++).Is(TakeFirstWord(phrase))) return 0;
  }
  return count;
}

bool TokenStream::Sees(std::string_view phrase) { return Match(phrase) > 0; }

bool TokenStream::SeesAny(std::string_view words, std::size_t ahead) {
  const Token& token = Peek(ahead);
  return (token.kind == TokenKind::kWord || token.kind >= TokenKind::kOperator) &&
         IsAmong(token.text, words);
}

bool TokenStream::Accept(std::string_view phrase) {
  const std::size_t count = Match(phrase);
  for (std::size_t i = 0; i < count; ++i) Take();
  return count > 0;
}

bool TokenStream::AcceptAny(std::string_view words) {
  if (!SeesAny(words)) return false;
  Take();
  return true;
}

void TokenStream::Expect(std::string_view phrase) {
  while (!phrase.empty()) {
    if (!Accept(TakeFirstWord(phrase))) Reject();
  }
}

std::string TokenStream::Name() {
  if (!Peek().is_name()) Reject();
  return Take().text;
}

std::string TokenStream::Label() {
  if (!Peek().is_label()) Reject();
  return Take().text;
}

std::string TokenStream::String() {
  if (Peek().kind != TokenKind::kString) Reject();
  return Take().text;
}

std::int64_t TokenStream::Integer() {
  const bool is_negative = Accept("-");
  if (!is_negative) Accept("+");
  const std::string& digits = Peek().text;
  std::int64_t value = 0;
  if (Peek().kind != TokenKind::kInteger ||
      std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
    Reject();
  }
  Take();
  return is_negative ? -value : value;
}

void TokenStream::Stop(Error error) {
  if (!error_) error_ = std::move(error);
}

void TokenStream::Reject() {
  if (error_) return;
  const Token& token = Peek();
  const std::string_view near = text_.substr(token.begin, token.end - token.begin);
  Stop(token.kind == TokenKind::kInvalid
           ? *lexer_error_
           : SyntaxFailure("syntax error", near, token.begin).value());
}

void TokenStream::Reject(std::uint32_t at, const char* state, std::string_view message) {
  if (!error_) Stop(At(at, Raise(state, "{}", message).value()).value());
}

void TokenStream::Refuse(std::string_view feature) {
  if (!error_) Stop(At(offset(), Unsupported(feature).value()).value());
}

void TokenStream::RefuseAt(std::string_view phrase, std::string_view feature) {
  if (Sees(phrase)) Refuse(feature.empty() ? Upper(phrase) : std::string(feature));
}

void TokenStream::Charge(std::size_t bytes) {
  tree_bytes_ += bytes;
  if (tree_bytes_ > kTreeBytesMax && !error_) {
    Reject(taken_end_, "54000",
           fmt::format("a query's syntax may take at most {} MiB", kTreeBytesMax >> 20));
  }
}

void TokenStream::CheckCount(std::size_t count, std::size_t count_max) {
  if (count > count_max) {
    Reject(taken_end_, "54000", fmt::format("this list may have at most {} entries", count_max));
  }
}

void TokenStream::CheckDepth(std::size_t depth) {
  if (depth > depth_max_) {
    Reject(taken_end_, "54001",
           fmt::format("a statement may nest at most {} levels deep (max_nesting)", depth_max_));
  }
}

void TokenStream::NoteHeight(std::size_t height) {
  CheckDepth(height);
  highest_ = std::max(highest_, height);
}

std::uint16_t TokenStream::EndTree(std::size_t begun) {
  const std::size_t height = std::exchange(highest_, begun) + 1;
  NoteHeight(height);
  return static_cast<std::uint16_t>(height);
}

}  // namespace winnow::pg::grammar
