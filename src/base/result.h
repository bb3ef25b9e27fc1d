// Making and passing on errors.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "winnow/result.h"

namespace winnow {

// Converts to any Result<T>.
using Failure = tl::unexpected<Error>;

inline Failure Fail(Error error) { return Failure(std::move(error)); }

template <class... Args>
Failure Fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return Failure(Error{code, fmt::format(format, std::forward<Args>(args)...)});
}

// `cause`, with its place or consequence in front: "place: cause".
template <class... Args>
Failure FailWithin(const Error& cause, fmt::format_string<Args...> place, Args&&... args) {
  const std::string where = fmt::format(place, std::forward<Args>(args)...);
  return Fail(Error{cause.code, fmt::format("{}: {}", where, cause.message), cause.diagnosis});
}

}  // namespace winnow

// Returns from the calling function if `expression` failed.
#define WINNOW_TRY(expression) WINNOW_TRY_VIA(WINNOW_JOIN(winnow_tried_, __COUNTER__), expression)

// The same, and otherwise moves the value into `target`, which may be a declaration.
#define WINNOW_ASSIGN(target, expression) \
  WINNOW_ASSIGN_VIA(WINNOW_JOIN(winnow_result_, __COUNTER__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declarations.
#define WINNOW_TRY_VIA(result, expression)                \
  do {                                                    \
    if (auto result = (expression); !result) [[unlikely]] \
      return ::winnow::Fail(std::move(result.error()));   \
  } while (false)
#define WINNOW_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                         \
  if (!result) [[unlikely]]                           \
    return ::winnow::Fail(std::move(result.error())); \
  target = std::move(*result)
// NOLINTEND(bugprone-macro-parentheses)

#define WINNOW_JOIN(a, b) WINNOW_JOIN_EXPANDED(a, b)
#define WINNOW_JOIN_EXPANDED(a, b) a##b
