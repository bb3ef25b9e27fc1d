#pragma once

#include <new>
#include <system_error>

#include "base/result.h"

namespace winnow {

// The Result of `call`. The standard library reports a lack of memory or of threads by throwing,
// and this turns that into an error.
template <class Call>
auto Guarded(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return Fail(ErrorCode::kSystem, "out of memory");
  } catch (const std::system_error& error) {
    return Fail(ErrorCode::kSystem, "out of system resources: {}", error.what());
  }
}

}  // namespace winnow
