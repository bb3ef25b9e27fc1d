#include "base/limits.h"

#include "base/text.h"

namespace winnow {

Result<void> Limits::CheckDimensions(std::size_t count) const {
  if (count <= dimensions) return {};
  return Fail(ErrorCode::kInvalidInput,
              "a vector of {} dimensions is past max_dimensions, which is {}", WithCommas(count),
              WithCommas(dimensions));
}

Result<void> Limits::CheckK(std::size_t wanted) const {
  if (wanted <= k) return {};
  return Fail(ErrorCode::kInvalidInput, "a search for {} rows is past max_k, which is {}",
              WithCommas(wanted), WithCommas(k));
}

}  // namespace winnow
