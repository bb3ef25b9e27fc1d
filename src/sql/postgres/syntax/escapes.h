#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow::pg::grammar {

// Of a hexadecimal digit, and 16 for any other byte.
int ValueOfDigit(char c);

// What the contents of E'...' stand for. Each backslash has a byte after it.
Result<std::string> ReplaceEscapes(std::string_view text);

}  // namespace winnow::pg::grammar
