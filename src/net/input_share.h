#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include "base/memory_budget.h"
#include "base/result.h"

namespace winnow {

// Of a request that is still arriving. The memory budget counts any that is larger.
inline constexpr std::size_t kUncountedInputBytes = std::size_t{32} << 10;

// What a request of that size is counted as. A large value is copied as it is decoded and logged,
// and nobody else counts those copies.
constexpr std::size_t BytesToServe(std::size_t request_bytes) {
  constexpr std::size_t kPlainBytes = std::size_t{1} << 20;
  constexpr std::size_t kCopies = 3;
  return request_bytes + kCopies * (request_bytes - std::min(request_bytes, kPlainBytes));
}

// What such a request holds of the budget. One thread at a time may use it.
class InputShare {
 public:
  explicit InputShare(MemoryBudget budget) : held_(std::move(budget), MemoryUse::kQueries) {}

  // Fails as Reservation::Resize() does, and the share then stays as it was.
  Result<void> Cover(std::size_t arrived_bytes, std::string_view purpose) {
    const std::size_t counted =
        arrived_bytes > kUncountedInputBytes ? BytesToServe(arrived_bytes) : 0;
    if (counted == held_.bytes()) return {};
    return held_.Resize(counted, purpose);
  }
  void Release() { held_.Set(0); }

  [[nodiscard]] bool is_counted() const { return held_.bytes() != 0; }

 private:
  Reservation held_;
};

}  // namespace winnow
