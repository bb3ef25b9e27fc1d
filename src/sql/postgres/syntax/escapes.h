#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow::pg::grammar {

// What the contents of E'...' stand for. Each backslash has a byte after it.
Result<std::string> ReplaceEscapes(std::string_view text);

}  // namespace winnow::pg::grammar
