// The parser's place in the text, its first error, and its limits.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/common/limits.h"
#include "sql/postgres/syntax/lexer.h"

namespace winnow::pg::grammar {

// Of the trees of one text.
inline constexpr std::size_t kTreeBytesMax = std::size_t{512} << 20;

// After an error it gives only the end of input, so every rule soon returns, with a tree that the
// caller of the first must drop. A `phrase` is keywords and signs with single spaces between them.
class TokenStream {
 public:
  // Counts a level of the parser's own recursion while it lives.
  class Descent {
   public:
    explicit Descent(TokenStream& in) : in_(in) { in_.CheckDepth(++in_.descents_); }
    ~Descent() { --in_.descents_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    TokenStream& in_;
  };

  explicit TokenStream(std::string_view text, std::size_t depth_max = sql::kDepthMax);

  // Valid until the next token is taken.
  const Token& Peek(std::size_t ahead = 0);
  Token Take();
  [[nodiscard]] std::uint32_t offset() { return Peek().begin; }
  [[nodiscard]] std::uint32_t taken_end() const { return taken_end_; }

  bool Sees(std::string_view phrase);
  // Whether the token is one of `words`, which single spaces separate.
  bool SeesAny(std::string_view words, std::size_t ahead = 0);
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::string_view words);
  void Expect(std::string_view phrase);

  // Of a column or a table.
  std::string Name();
  // A name that may be any keyword.
  std::string Label();
  std::string String();
  // It may have a sign.
  std::int64_t Integer();

  // A syntax error at the next token.
  void Reject();
  void Reject(std::uint32_t at, const char* state, std::string_view message);
  // 0A000 at the next token.
  void Refuse(std::string_view feature);
  // Likewise if the phrase is next. It names the feature, unless that is given.
  void RefuseAt(std::string_view phrase, std::string_view feature = {});
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

  // One or more, with commas between them.
  template <class Read>
  auto List(const Read& read, std::size_t count_max = sql::kItemsMax) {
    std::vector<decltype(read(*this))> items;
    do {
      items.push_back(read(*this));
      Charge(sizeof(items[0]));
      CheckCount(items.size(), count_max);
    } while (Accept(","));
    return items;
  }

  template <class Read>
  auto BracketedList(const Read& read, std::size_t count_max = sql::kItemsMax) {
    Expect("(");
    auto items = List(read, count_max);
    Expect(")");
    return items;
  }

  template <class T>
  std::shared_ptr<const T> Share(T tree) {
    Charge(sizeof(T));
    return std::make_shared<T>(std::move(tree));
  }

  void Charge(std::size_t bytes);
  void CheckCount(std::size_t count, std::size_t count_max);

  // A tree is one level higher than the highest that was noted between these two calls.
  std::size_t BeginTree() { return std::exchange(highest_, 0); }
  std::uint16_t EndTree(std::size_t begun);
  void NoteHeight(std::size_t height);
  // For a join or a set operation, which stands on all that was read before it.
  void AddLevel() { NoteHeight(highest_ + 1); }

  void NoteParameter(std::size_t number) { parameters_ = std::max(parameters_, number); }
  // The highest since the last call.
  std::size_t TakeParameters() { return std::exchange(parameters_, 0); }

 private:
  static constexpr std::size_t kLookAheadMax = 8;

  void Stop(Error error);
  void CheckDepth(std::size_t depth);
  // Its length in tokens, or 0.
  std::size_t Match(std::string_view phrase);

  std::string_view text_;
  std::size_t depth_max_;
  Lexer lexer_;
  std::array<Token, kLookAheadMax> ahead_;  // A ring.
  std::size_t taken_ = 0;
  std::size_t lexed_ = 0;
  std::uint32_t taken_end_ = 0;
  Token end_;
  std::optional<Error> lexer_error_;  // Of the first kInvalid, which no rule takes.
  std::optional<Error> error_;

  std::size_t descents_ = 0;
  std::size_t highest_ = 0;
  std::size_t tree_bytes_ = 0;
  std::size_t parameters_ = 0;
};

}  // namespace winnow::pg::grammar
