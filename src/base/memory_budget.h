#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.h"

namespace winnow {

enum class MemoryUse : std::uint8_t { kTails, kMerges, kQueries };

inline constexpr std::size_t kMemoryBudgetMin = std::size_t{16} << 20;

// Half of what the machine has, or of what this process's control group allows.
std::size_t DefaultMemoryBudget();

// The one count of memory that tails, merges and queries draw on. Copies share the count, and any
// thread may use them.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : state_(std::make_shared<State>(limit)) {}

  [[nodiscard]] std::size_t limit() const { return state_->limit; }
  [[nodiscard]] std::size_t used() const { return state_->total; }
  [[nodiscard]] std::size_t used(MemoryUse use) const {
    return state_->by_use[static_cast<std::size_t>(use)];
  }

 private:
  friend class Reservation;

  struct State {
    explicit State(std::size_t bytes) : limit(bytes) {}

    const std::size_t limit;
    std::atomic<std::size_t> total = 0;
    std::array<std::atomic<std::size_t>, 3> by_use{};
  };

  std::shared_ptr<State> state_;
};

// A share of a budget, returned on destruction. One thread at a time may use it.
class Reservation {
 public:
  Reservation(MemoryBudget budget, MemoryUse use) : budget_(std::move(budget)), use_(use) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Set(0); }

  // Fails with ErrorCode::kNoRoom if the budget has too little left. The message starts with
  // `purpose`, such as "the sort". A small share is never refused, so that whoever has filled the
  // budget does not stop everyone's short statements.
  Result<void> Resize(std::size_t bytes, std::string_view purpose);
  // For those who keep within their share by other means.
  void Set(std::size_t bytes);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  MemoryBudget budget_;
  MemoryUse use_;
  std::size_t bytes_ = 0;
};

}  // namespace winnow
