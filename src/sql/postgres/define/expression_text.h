// Expressions as definitions keep them: as text, over the bare names of columns.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "sql/postgres/syntax/node.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::define {

// As it was written in `source`, but for the names of tables before those of columns.
std::string KeptText(const Node& expression, std::string_view source);

// Empty text mentions nothing, and stays empty.
bool Mentions(std::string_view text, std::string_view column);
Result<void> RenameIn(std::string& text, std::string_view column, std::string_view new_name);

// For what comes of binding kept text, in which a position says nothing of the statement.
template <class T>
Result<T> WithoutPosition(Result<T> result) {
  if (result) return result;
  Diagnosis diagnosis = DiagnosisOf(result.error());
  diagnosis.position = 0;
  return Raise(std::move(diagnosis), std::move(result.error().message));
}

}  // namespace winnow::pg::define
