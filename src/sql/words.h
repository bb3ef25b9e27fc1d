// Keywords and names, which ignore the case of ASCII letters.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "expr/collation.h"

namespace winnow::sql {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr bool SameWord(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (FoldCase(a[i]) != FoldCase(b[i])) return false;
  }
  return true;
}

constexpr bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](auto one) { return SameWord(word, one); });
}

std::string Lower(std::string_view text);
std::string Upper(std::string_view text);

// The parts between any of `separators`, without the spaces at their ends, and none empty.
std::vector<std::string> SplitList(std::string_view text,
                                   std::string_view separators = ",; \t\r\n");

// The start of a user's text, short and on one line, for a message.
std::string Excerpt(std::string_view text);

// For an error. `setting` is what sets the limit, if anything does.
std::string PassedLimit(std::size_t most, std::string_view what, std::string_view setting = {});

// As the lexer reads them back. A name is quoted only if it must be.
std::string QuoteString(std::string_view text);
std::string QuoteName(std::string_view name);

// Whether it needs backticks to name a column.
bool IsReserved(std::string_view word);

}  // namespace winnow::sql
