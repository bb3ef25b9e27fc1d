#include "watch/session_handle.h"

#include <utility>

#include "base/text.h"
#include "watch/session_registry.h"

namespace winnow {

std::string_view NameOf(Protocol protocol) {
  constexpr std::array<std::string_view, 4> kNames = {"mysql", "postgres", "http", "valkey"};
  return kNames[static_cast<std::size_t>(protocol)];
}

SessionHandle::SessionHandle(SessionRegistry& registry, std::uint32_t id, Visitor visitor)
    : registry_(registry),
      id_(id),
      client_(std::move(visitor.address)),
      protocol_(visitor.protocol),
      memory_(registry.memory().Portion(registry.limits().query_bytes, "max_query_memory")),
      activity_{.identity = std::move(visitor.identity), .since = registry.clock().Elapsed()},
      disconnect_(std::move(visitor.disconnect)) {}

SessionHandle::Activity SessionHandle::activity() const {
  const std::lock_guard lock(mutex_);
  return activity_;
}

// No lock is held over the two calls, since either may run the session's callback.
void SessionHandle::CancelIfBegunBy(Duration time, bool is_overdue) {
  std::shared_ptr<Transaction> transaction;
  Done waiter;
  {
    const std::lock_guard lock(mutex_);
    if (!activity_.statement || activity_.since > time) return;
    if (is_overdue) is_overdue_ = true;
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

void SessionHandle::Disconnect(const Error* why) {
  const std::lock_guard lock(disconnect_mutex_);
  if (disconnect_) disconnect_(why);
}

void SessionHandle::LogIn(Identity identity) {
  const std::lock_guard lock(mutex_);
  activity_.identity = std::move(identity);
}

void SessionHandle::BeginStatement(std::shared_ptr<const void> owner, std::string_view text,
                                   bool writes) {
  RecordSuspended();
  writes_ = writes;
  requests_ = 1;
  failures_ = 0;
  Start({std::move(owner), text, {}});
}

void SessionHandle::Start(Spent so_far) {
  const Duration now = registry_.clock().Elapsed();
  const std::lock_guard lock(mutex_);
  stop_.Reset();
  is_overdue_.store(false, std::memory_order_relaxed);
  activity_.statement = so_far.text;
  activity_.owner.swap(so_far.owner);
  activity_.since = now - so_far.time;
}

void SessionHandle::ExtendStatement(std::uint64_t more, bool writes) {
  requests_ += more;
  writes_ |= writes;
}

Error SessionHandle::NoteFailure(Error error) {
  ++failures_;
  if (error.code != ErrorCode::kCancelled || !is_overdue_) return error;
  return Fail(ErrorCode::kCancelled, "the statement ran past max_query_time, which is {}",
              TimeSpan(registry_.limits().query_time))
      .value();
}

void SessionHandle::EndStatement() {
  SuspendStatement();
  RecordSuspended();
}

void SessionHandle::SuspendStatement() {
  if (!activity_.statement) return;
  suspended_ = {{}, *activity_.statement, registry_.clock().Elapsed() - activity_.since};
  const std::lock_guard lock(mutex_);
  suspended_->owner.swap(activity_.owner);
  activity_.statement.reset();
  waiter_ = {};
}

bool SessionHandle::ResumeStatement() {
  if (!suspended_) return false;
  Start(std::move(*suspended_));
  suspended_.reset();
  return true;
}

void SessionHandle::RecordSuspended() {
  if (!suspended_) return;
  registry_.Record({.session = *this,
                    .text = suspended_->text,
                    .time = suspended_->time,
                    .writes = writes_,
                    .requests = requests_,
                    .failures = std::min(failures_, requests_)});
  suspended_.reset();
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

}  // namespace winnow
