#include "watch/watchdog.h"

#include "base/guarded.h"

namespace winnow {

Watchdog::Watchdog(SessionRegistry& sessions, Users& users, Executor& timers, Users::Warn warn)
    : sessions_(sessions), users_(users), timers_(timers), warn_(std::move(warn)) {
  Look();
}

void Watchdog::Look() {
  constexpr Duration kPeriod = std::chrono::milliseconds(200);
  const Result<void> looked = Guarded([this] {
    const Result<void> read = users_.Refresh();
    const Duration begun_by = sessions_.clock().Elapsed() - sessions_.limits().query_time;
    const Error changed{ErrorCode::kDenied, "the server's users have changed: log in again"};
    for (const std::shared_ptr<SessionHandle>& session : sessions_.List()) {
      const Identity who = session->activity().identity;
      // A limit that is meant for clients must not cut `winnow backup` short.
      if (!who.is_owner) session->CancelIfOverdue(begun_by);
      if (!users_.StillHolds(who)) session->Disconnect(&changed);
    }
    return read;
  });
  if (!looked) warn_(looked.error().message);
  timers_.PostAfter(kPeriod, tasks_.Guard([this] { Look(); }));
}

}  // namespace winnow
