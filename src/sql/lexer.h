// Splits text into tokens, one at a time and by MySQL's rules. All that a dialect would change
// about quotes, escapes and comments is in this file's functions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace winnow::sql {

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,        // A keyword or a name.
    kQuotedName,  // `name`
    kString,
    kInteger,
    kReal,
    kSymbol,    // An operator, a mark, or a byte that means nothing.
    kUnclosed,  // A string, name or comment that runs to the end of the text.
  };

  Kind kind = Kind::kEnd;
  std::size_t begin = 0;
  std::string_view text;  // As written, with any quotes.

  [[nodiscard]] std::size_t end() const { return begin + text.size(); }
};

// The first token at or after `from`, past spaces and comments.
Token NextToken(std::string_view text, std::size_t from);

// What a string or a quoted name stands for.
std::string Unquote(const Token& token);

}  // namespace winnow::sql
