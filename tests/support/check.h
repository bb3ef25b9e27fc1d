// Assertions about Result.
#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string_view>

#include "base/result.h"

namespace winnow {

// The value. An error ends the test, with its message.
template <class T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T>
testing::AssertionResult Fails(const Result<T>& result, ErrorCode code, std::string_view part) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const Error& error = result.error();
  if (error.code == code && error.message.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "its error is " << static_cast<int>(error.code) << ": " << error.message;
}

}  // namespace winnow
