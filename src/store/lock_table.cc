#include "store/lock_table.h"

#include <algorithm>

#include "base/diagnosis.h"
#include "base/text.h"

namespace winnow {
namespace {

template <class T, class U>
bool Has(const std::vector<T*>& list, const U* element) {
  return std::find(list.begin(), list.end(), element) != list.end();
}

Failure WaitFailed(const char* state, std::string message) {
  return Fail(Error{ErrorCode::kConflict, std::move(message),
                    std::make_shared<const Diagnosis>(Diagnosis{state})});
}

}  // namespace

bool LockTable::Admits(const Lock& lock, const Owner& owner, LockMode mode) {
  if (lock.holders.empty() || (lock.holders.size() == 1 && lock.holders[0] == &owner)) return true;
  return mode == LockMode::kShared && lock.mode == LockMode::kShared;
}

void LockTable::Grant(Entry& entry, Owner& owner, LockMode mode) {
  Lock& lock = entry.second;
  if (lock.holders.empty() || mode == LockMode::kExclusive) lock.mode = mode;
  if (Has(lock.holders, &owner)) return;
  lock.holders.push_back(&owner);
  owner.held_.push_back(&entry);
}

// Only a holder may pass those who wait, since they wait for it in any case.
bool LockTable::TryGrant(Entry& entry, Owner& owner, LockMode mode) {
  const Lock& lock = entry.second;
  if (!Admits(lock, owner, mode) || (!lock.queue.empty() && !Has(lock.holders, &owner))) {
    return false;
  }
  Grant(entry, owner, mode);
  return true;
}

bool LockTable::TryAcquire(Owner& owner, const LockName& name, LockMode mode) {
  const std::scoped_lock guard(mutex_);
  return TryGrant(*locks_.try_emplace(name).first, owner, mode);
}

void LockTable::Acquire(Owner& owner, const LockName& name, LockMode mode, Done wake) {
  const std::scoped_lock guard(mutex_);
  Entry& entry = *locks_.try_emplace(name).first;
  owner.wake_ = std::move(wake);
  if (TryGrant(entry, owner, mode)) return EndWait(owner, {});

  std::vector<Owner*>& queue = entry.second.queue;
  queue.insert(Has(entry.second.holders, &owner) ? queue.begin() : queue.end(), &owner);
  owner.awaited_ = &entry;
  owner.awaited_mode_ = mode;
  owner.deadline_ = runtime_.clock.Elapsed() + wait_max_;
  waiters_.push_back(&owner);
  if (WaitsForItself(owner)) {
    return GiveUp(owner,
                  WaitFailed("40P01",
                             "deadlock: this transaction and another each wait for a lock that "
                             "the other holds; try it again"));
  }
  if (!watching_) WatchDeadlines();
}

// The queue is granted in order, so whoever is in it waits for every other holder.
bool LockTable::WaitsForItself(const Owner& owner) {
  std::set<const Owner*> seen;
  for (std::vector<const Owner*> left = {&owner}; !left.empty();) {
    const Owner* waiter = left.back();
    left.pop_back();
    if (waiter->awaited_ == nullptr) continue;
    for (const Owner* holder : waiter->awaited_->second.holders) {
      if (holder == waiter) continue;
      if (holder == &owner) return true;
      if (seen.insert(holder).second) left.push_back(holder);
    }
  }
  return false;
}

void LockTable::EndWait(Owner& owner, Result<void> result) {
  if (Entry* entry = std::exchange(owner.awaited_, nullptr)) {
    std::erase(entry->second.queue, &owner);
    waiters_.erase(std::find(waiters_.begin(), waiters_.end(), &owner));
  }
  runtime_.foreground.Post(tasks_.Guard(
      [wake = std::exchange(owner.wake_, {}), result = std::move(result)] { wake(result); }));
}

void LockTable::GiveUp(Owner& owner, Failure why) {
  Entry& entry = *owner.awaited_;
  EndWait(owner, std::move(why));
  GrantQueued(entry);
}

void LockTable::GrantQueued(Entry& entry) {
  Lock& lock = entry.second;
  while (!lock.queue.empty() && Admits(lock, *lock.queue[0], lock.queue[0]->awaited_mode_)) {
    Owner& next = *lock.queue[0];
    Grant(entry, next, next.awaited_mode_);
    EndWait(next, {});
  }
  if (lock.holders.empty()) locks_.erase(locks_.find(entry.first));
}

void LockTable::Interrupt(Owner& owner) {
  const std::scoped_lock guard(mutex_);
  if (owner.awaited_ == nullptr) return;
  GiveUp(owner, Fail(ErrorCode::kCancelled, "the statement was cancelled"));
}

// A few at a time, so that the end of a large transaction does not hold up small ones.
void LockTable::ReleaseAll(Owner& owner) {
  constexpr std::size_t kReleasedAtOnce = 1024;
  while (!owner.held_.empty()) {
    const std::scoped_lock guard(mutex_);
    for (std::size_t i = 0; i < kReleasedAtOnce && !owner.held_.empty(); ++i) {
      Entry& entry = *owner.held_.back();
      owner.held_.pop_back();
      std::erase(entry.second.holders, &owner);
      GrantQueued(entry);
    }
  }
}

void LockTable::WatchDeadlines() {
  const Duration now = runtime_.clock.Elapsed();
  while (!waiters_.empty() && waiters_.front()->deadline_ <= now) {
    GiveUp(*waiters_.front(),
           WaitFailed("55P03",
                      fmt::format("lock wait timeout: another transaction held a row or table past "
                                  "lock_wait_timeout, which is {}",
                                  TimeSpan(wait_max_))));
  }
  watching_ = !waiters_.empty();
  if (!watching_) return;
  runtime_.foreground.PostAfter(waiters_.front()->deadline_ - now, tasks_.Guard([this] {
    const std::scoped_lock guard(mutex_);
    WatchDeadlines();
  }));
}

}  // namespace winnow
