// Keywords and names, which ignore the case of ASCII letters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/ascii.h"
#include "base/text.h"
#include "expr/collation.h"

namespace winnow::sql {

using winnow::IsDigit;
using winnow::IsOneOf;
using winnow::IsSpace;
using winnow::Lower;
using winnow::SameWord;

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
