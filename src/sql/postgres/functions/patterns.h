#pragma once

#include <string_view>

#include "sql/postgres/functions/routine.h"

namespace winnow::pg::builtin {

// Whether a regular expression, with flags as regexp_like() takes them, matches part of `text`.
// `scratch` keeps it compiled.
Result<bool> MatchesRegex(std::string_view text, std::string_view pattern, std::string_view flags,
                          Scratch& scratch);

}  // namespace winnow::pg::builtin
