#pragma once

#include "table/schema.h"

namespace winnow {

// A keeper leaves this among a schema's notes while the table lacks rows that it should have.
inline constexpr std::string_view kUnfinishedNote = "unfinished";

inline bool IsUnfinished(const Schema& schema) {
  return schema.notes.contains(std::string(kUnfinishedNote));
}

}  // namespace winnow
