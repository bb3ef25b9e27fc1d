#include "watch/session_registry.h"

#include "base/diagnosis.h"
#include "base/guarded.h"
#include "base/text.h"

namespace winnow {
namespace {

constexpr std::size_t kSlowKeptMax = 100;
constexpr std::size_t kSlowTextBytesMax = 2048;

}  // namespace

std::shared_ptr<SessionHandle> SessionRegistry::Add(Visitor visitor) {
  const std::lock_guard lock(mutex_);
  do {
    ++last_id_;  // It wraps around.
  } while (last_id_ == 0 || sessions_.contains(last_id_));
  ++total_;
  auto session = std::make_shared<SessionHandle>(*this, last_id_, std::move(visitor));
  sessions_.emplace(last_id_, session);
  return session;
}

void SessionRegistry::Remove(SessionHandle& session) {
  session.Close();
  session.EndStatement();
  const std::lock_guard lock(mutex_);
  sessions_.erase(session.id());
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

Result<void> SessionRegistry::Kill(std::uint64_t id, bool query_only, const Identity& by) const {
  std::unique_lock lock(mutex_);
  const auto found = sessions_.find(id);
  const std::shared_ptr<SessionHandle> victim = found == sessions_.end() ? nullptr : found->second;
  lock.unlock();
  if (victim == nullptr || !by.Oversees(victim->activity().identity)) {
    return Fail(ErrorCode::kNotFound, "there is no connection {}{}", id,
                by.role == Role::kAdmin ? "" : " of yours");
  }
  // Of the peers, only PostgreSQL tells its client why.
  const Error why{ErrorCode::kCancelled, "terminating connection due to administrator command",
                  std::make_shared<Diagnosis>(Diagnosis{.state = "57P01"})};
  if (!query_only) victim->Disconnect(victim->protocol() == Protocol::kPostgres ? &why : nullptr);
  victim->Cancel();
  return {};
}

void SessionRegistry::Record(const Ended& statement) {
  const SessionHandle& session = statement.session;
  latencies_[static_cast<std::size_t>(session.protocol())][statement.writes ? 1 : 0].Add(
      statement.time, statement.requests, statement.failures);
  if (statement.time < options_.slow_time) return;
  ++slow_count_;
  // Destructors call this, so a lack of memory only loses the line.
  std::ignore = Guarded([&]() -> Result<void> {
    std::string text(Shortened(statement.text, kSlowTextBytesMax));
    if (text.size() < statement.text.size()) text += "...";
    if (statement.requests > 1) text += fmt::format(" (and {} more)", statement.requests - 1);
    SlowStatement slow{clock_.UnixMilliseconds(), statement.time,         session.id(),
                       session.protocol(),        session.client(),       session.identity().user,
                       std::move(text),           statement.failures != 0};
    if (options_.on_slow) options_.on_slow(slow);
    const std::lock_guard lock(mutex_);
    slow_.push_front(std::move(slow));
    if (slow_.size() > kSlowKeptMax) slow_.pop_back();
    return {};
  });
}

std::vector<SlowStatement> SessionRegistry::LatestSlow() const {
  const std::lock_guard lock(mutex_);
  return {slow_.begin(), slow_.end()};
}

}  // namespace winnow
