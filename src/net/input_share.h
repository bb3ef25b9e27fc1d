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

// What a request of that size is counted as. A large value is copied as it is decoded and logged.
constexpr std::size_t BytesToServe(std::size_t request_bytes) {
  constexpr std::size_t kPlainBytes = std::size_t{1} << 20;
  constexpr std::size_t kCopies = 3;
  return request_bytes + kCopies * (request_bytes - std::min(request_bytes, kPlainBytes));
}

// What such a request holds of the budget. One thread at a time may use it.
class InputShare {
 public:
  // Who counts the copies that a large request needs.
  enum class Copies : std::uint8_t { kHere, kElsewhere };

  explicit InputShare(MemoryBudget budget, Copies copies = Copies::kHere)
      : held_(std::move(budget), MemoryUse::kQueries), copies_(copies) {}

  // Fails as Reservation::Resize() does, and the share then stays as it was.
  Result<void> Cover(std::size_t arrived_bytes, std::string_view purpose) {
    std::size_t counted = arrived_bytes > kUncountedInputBytes ? arrived_bytes : 0;
    if (copies_ == Copies::kHere) counted = BytesToServe(counted);
    if (counted == held_.bytes()) return {};
    return held_.Resize(counted, purpose);
  }
  void Release() { held_.Set(0); }

  [[nodiscard]] bool is_counted() const { return held_.bytes() != 0; }

 private:
  Reservation held_;
  Copies copies_;
};

}  // namespace winnow
