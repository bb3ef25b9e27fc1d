#include "sql/session_handle.h"

#include <utility>

namespace winnow::sql {

SessionHandle::Activity SessionHandle::activity() const {
  const std::lock_guard lock(mutex_);
  return activity_;
}

// No lock is held over the two calls, since either may run the session's callback.
void SessionHandle::Cancel() {
  std::shared_ptr<Transaction> transaction;
  Done waiter;
  {
    const std::lock_guard lock(mutex_);
    if (!activity_.statement) return;
    stop_.Stop();
    transaction = transaction_.lock();
    waiter = std::exchange(waiter_, {});
  }
  if (waiter) {
    transaction.reset();
    waiter(Fail(ErrorCode::kCancelled, "the wait was cancelled, and the work goes on"));
  } else if (transaction) {
    transaction->Interrupt();
  }
}

void SessionHandle::Disconnect() {
  const std::lock_guard lock(disconnect_mutex_);
  if (disconnect_) disconnect_();
}

void SessionHandle::BeginStatement(std::shared_ptr<const void> owner, std::string_view text,
                                   Duration now) {
  const std::lock_guard lock(mutex_);
  stop_.Reset();
  activity_ = {text, std::move(owner), now};
}

void SessionHandle::EndStatement() {
  std::shared_ptr<const void> ended;  // Freed outside the lock.
  const std::lock_guard lock(mutex_);
  ended.swap(activity_.owner);
  activity_.statement.reset();
  waiter_ = {};
}

void SessionHandle::Watch(const std::shared_ptr<Transaction>& transaction) {
  const std::lock_guard lock(mutex_);
  transaction_ = transaction;
}

Done SessionHandle::UnlessCancelled(Done done) {
  Done once = [done = std::move(done),
               called = std::make_shared<std::atomic<bool>>(false)](Result<void> result) {
    if (!called->exchange(true)) done(std::move(result));
  };
  const std::lock_guard lock(mutex_);
  waiter_ = once;
  return once;
}

void SessionHandle::Close() {
  const std::lock_guard lock(disconnect_mutex_);
  disconnect_ = {};
}

std::shared_ptr<SessionHandle> SessionRegistry::Add(std::string client,
                                                    std::function<void()> disconnect,
                                                    Duration now) {
  const std::lock_guard lock(mutex_);
  do {
    ++last_id_;  // It wraps around.
  } while (last_id_ == 0 || sessions_.contains(last_id_));
  ++total_;
  auto session =
      std::make_shared<SessionHandle>(last_id_, std::move(client), std::move(disconnect), now);
  sessions_.emplace(last_id_, session);
  return session;
}

void SessionRegistry::Remove(SessionHandle& session) {
  session.Close();
  const std::lock_guard lock(mutex_);
  sessions_.erase(session.id());
}

std::shared_ptr<SessionHandle> SessionRegistry::Find(std::uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<SessionHandle>> SessionRegistry::List() const {
  std::vector<std::shared_ptr<SessionHandle>> list;
  const std::lock_guard lock(mutex_);
  list.reserve(sessions_.size());
  for (const auto& [id, session] : sessions_) list.push_back(session);
  return list;
}

std::uint64_t SessionRegistry::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

}  // namespace winnow::sql
