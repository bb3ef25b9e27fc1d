// Errors that carry a SQLSTATE.
#pragma once

#include <string>
#include <string_view>

#include "base/diagnosis.h"
#include "base/result.h"

namespace winnow::pg {

// Its ErrorCode follows from the state's class.
Failure Raise(Diagnosis diagnosis, std::string message);

// `state` is a SQLSTATE, such as "22P02".
template <class... Args>
Failure Raise(const char* state, fmt::format_string<Args...> format, Args&&... args) {
  return Raise(Diagnosis{state}, fmt::format(format, std::forward<Args>(args)...));
}

// 0A000, "`feature` is not supported".
Failure Unsupported(std::string_view feature);

// The error's own, or one with the state that its code implies.
Diagnosis DiagnosisOf(const Error& error);

// `error` at a byte of the statement, from 0, unless it has a position already.
Failure At(std::size_t offset, Error error);
// Likewise, with a context.
Failure InContext(std::string context, Error error);

}  // namespace winnow::pg
