#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace winnow {

enum class MemoryUse : std::uint8_t { kTails, kMerges, kQueries };

inline constexpr std::size_t kMemoryBudgetMin = std::size_t{16} << 20;

// Half of what the machine has, or of what this process's control group allows.
std::size_t DefaultMemoryBudget();

class CacheShare;

// The one count of memory that tails, merges, queries and caches draw on. Caches take what the
// others leave, and give way down to an eighth. Copies share the count, and any thread may use
// them.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : state_(std::make_shared<State>(limit)) {}

  // The same budget, of which all who use the result may together reserve only `bytes`, or any
  // amount if that is 0. `setting` names that limit, and must outlive it.
  [[nodiscard]] MemoryBudget Portion(std::size_t bytes, std::string_view setting) const;
  // By those.
  [[nodiscard]] std::size_t used_of_portion() const { return quota_ ? quota_->used.load() : 0; }

  [[nodiscard]] std::size_t limit() const { return state_->limit; }
  // By all but caches.
  [[nodiscard]] std::size_t used() const { return state_->total; }
  [[nodiscard]] std::size_t used(MemoryUse use) const {
    return state_->by_use[static_cast<std::size_t>(use)];
  }
  [[nodiscard]] std::size_t cached() const { return state_->cached; }
  // What the process has beyond all of those, as far as anyone has measured it.
  [[nodiscard]] std::size_t other() const { return state_->other; }
  // Caches give way to that, and it takes up to a quarter of the budget from reservations.
  void SetOther(std::size_t bytes);
  // What a reservation could still have.
  [[nodiscard]] std::size_t room() const {
    return std::min(limit() - std::min(limit(), firm()), room_of_portion());
  }

 private:
  friend class Reservation;
  friend class CacheShare;

  struct State {
    explicit State(std::size_t bytes) : limit(bytes) {}

    const std::size_t limit;
    std::atomic<std::size_t> total = 0;
    std::array<std::atomic<std::size_t>, 3> by_use{};
    std::atomic<std::size_t> cached = 0;
    std::atomic<std::size_t> other = 0;
    std::mutex mutex;
    std::vector<const CacheShare*> caches;
  };

  struct Quota {
    Quota(std::size_t bytes, std::string_view name) : limit(bytes), setting(name) {}

    const std::size_t limit;
    const std::string_view setting;
    std::atomic<std::size_t> used = 0;
  };

  [[nodiscard]] std::size_t room_of_portion() const {
    return quota_ ? quota_->limit - std::min(quota_->limit, quota_->used.load()) : SIZE_MAX;
  }
  [[nodiscard]] std::size_t cache_floor() const { return limit() / 8; }
  [[nodiscard]] std::size_t cache_limit() const {
    return std::max(limit() - std::min(limit(), used() + other()), cache_floor());
  }
  // What will not give way.
  [[nodiscard]] std::size_t firm() const {
    return used() + std::min(cached(), cache_floor()) + std::min(other(), limit() / 4);
  }
  void ShrinkCaches() const;

  std::shared_ptr<State> state_;
  std::shared_ptr<Quota> quota_;  // Null unless it is a portion.
};

// A share of a budget, returned on destruction. One thread at a time may use it.
class Reservation {
 public:
  Reservation(MemoryBudget budget, MemoryUse use) : budget_(std::move(budget)), use_(use) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Set(0); }

  // Fails with ErrorCode::kNoRoom if the budget has too little left. The message starts with
  // `purpose`, such as "the sort". Small shares may overdraw the budget by a quarter, and tiny
  // ones without end, so that whoever has filled it does not stop everyone's short statements.
  Result<void> Resize(std::size_t bytes, std::string_view purpose);
  // For those who keep within their share by other means.
  void Set(std::size_t bytes);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  MemoryBudget budget_;
  MemoryUse use_;
  std::size_t bytes_ = 0;
};

// What one cache holds of a budget.
class CacheShare {
 public:
  // `shrink` is called, on any thread, when the cache holds more than limit(). It must not grow a
  // reservation.
  CacheShare(MemoryBudget budget, std::function<void()> shrink);
  CacheShare(const CacheShare&) = delete;
  CacheShare& operator=(const CacheShare&) = delete;
  ~CacheShare();

  // One thread at a time may call it.
  void Set(std::size_t bytes) { budget_.state_->cached += bytes - bytes_.exchange(bytes); }
  // What it may hold now.
  [[nodiscard]] std::size_t limit() const;

 private:
  friend class MemoryBudget;

  MemoryBudget budget_;
  std::function<void()> shrink_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace winnow
