#pragma once

#include <string_view>

namespace winnow {

// Among the notes of a table that was made in PostgreSQL's dialect. It has constraints that the
// engine does not know, so its rows must come through that dialect's writers.
inline constexpr std::string_view kDefinitionNote = "postgres";

}  // namespace winnow
