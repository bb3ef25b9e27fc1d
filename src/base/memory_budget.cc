#include "base/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "base/text.h"

namespace winnow {

std::size_t DefaultMemoryBudget() {
  auto bytes = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  if (std::FILE* file = std::fopen("/sys/fs/cgroup/memory.max", "re")) {
    std::array<char, 32> text{};
    const std::size_t length = std::fread(text.data(), 1, text.size(), file);
    std::size_t allowed = bytes;  // It stays so if the file says "max".
    std::from_chars(text.data(), text.data() + length, allowed);
    bytes = std::min(bytes, allowed);
    std::ignore = std::fclose(file);
  }
  return std::max(bytes / 2, kMemoryBudgetMin);
}

MemoryBudget MemoryBudget::Portion(std::size_t bytes, std::string_view setting) const {
  MemoryBudget portion = *this;
  portion.quota_ = std::make_shared<Quota>(bytes == 0 ? SIZE_MAX : bytes, setting);
  return portion;
}

void MemoryBudget::SetOther(std::size_t bytes) {
  if (state_->other.exchange(bytes) < bytes) ShrinkCaches();
}

void MemoryBudget::ShrinkCaches() const {
  if (cached() <= cache_limit()) return;
  const std::scoped_lock lock(state_->mutex);
  for (const CacheShare* cache : state_->caches) cache->shrink_();
}

Result<void> Reservation::Resize(std::size_t bytes, std::string_view purpose) {
  constexpr std::size_t kTinyBytes = std::size_t{16} << 10;
  if (bytes > bytes_ && bytes - bytes_ > budget_.room_of_portion()) {
    return Fail(ErrorCode::kNoRoom,
                "{} needs {}, and that takes the statement past {}, which is {}", purpose,
                ByteSize(bytes), budget_.quota_->setting, ByteSize(budget_.quota_->limit));
  }
  const std::size_t limit = budget_.limit();
  const bool is_overdrawn = budget_.used(MemoryUse::kQueries) > limit + limit / 4;
  const std::size_t small = std::min(limit / 64, is_overdrawn ? kTinyBytes : std::size_t{1} << 20);
  if (bytes <= std::max(bytes_, small) || bytes - bytes_ <= budget_.room()) {
    const std::size_t before = bytes_;
    Set(bytes);
    // Another thread may have taken the same room.
    if (bytes <= std::max(before, small) || budget_.used() <= budget_.limit()) return {};
    Set(before);
  }
  return Fail(ErrorCode::kNoRoom,
              "{} needs {}, and the memory budget of {} has no room for that: requests and queries "
              "hold {}, and tails and merges {}; memory_limit or --memory sets the budget",
              purpose, ByteSize(bytes), ByteSize(budget_.limit()),
              ByteSize(budget_.used(MemoryUse::kQueries)),
              ByteSize(budget_.used(MemoryUse::kTails) + budget_.used(MemoryUse::kMerges)));
}

void Reservation::Set(std::size_t bytes) {
  if (bytes == bytes_) return;
  const std::size_t change = bytes - bytes_;  // Wraps around if it shrinks, as do the sums.
  budget_.state_->total += change;
  if (budget_.quota_) budget_.quota_->used += change;
  budget_.state_->by_use[static_cast<std::size_t>(use_)] += change;
  if (std::exchange(bytes_, bytes) < bytes) budget_.ShrinkCaches();
}

CacheShare::CacheShare(MemoryBudget budget, std::function<void()> shrink)
    : budget_(std::move(budget)), shrink_(std::move(shrink)) {
  const std::scoped_lock lock(budget_.state_->mutex);
  budget_.state_->caches.push_back(this);
}

CacheShare::~CacheShare() {
  const std::scoped_lock lock(budget_.state_->mutex);
  std::erase(budget_.state_->caches, this);
  Set(0);
}

std::size_t CacheShare::limit() const {
  const std::size_t own = bytes_;
  const std::size_t others = std::max(budget_.cached(), own) - own;
  const std::size_t all = budget_.cache_limit();
  return std::max(all - std::min(all, others), budget_.cache_floor());
}

}  // namespace winnow
