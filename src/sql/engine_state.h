#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "query/knn_pool.h"
#include "sql/postgres/state/session_state.h"
#include "sql/session.h"
#include "watch/session_registry.h"

namespace winnow {

struct SqlEngine::State {
  State(Store& served, SqlOptions chosen)
      : store(served),
        options(std::move(chosen)),
        started(store.runtime().clock.Elapsed()),
        sessions(store.runtime().clock, store.runtime().memory, store.options().limits,
                 options.watch) {}

  pg::SharedState for_postgres() { return {store, searchers, definitions, sequences, sessions}; }
  // Threads of their own, since a backup would keep one from flushes or timers for hours.
  Executor& backups();

  Store& store;
  const SqlOptions options;
  const Duration started;
  SessionRegistry sessions;
  KnnPool searchers;
  pg::Definitions definitions;
  pg::Sequences sequences{store};
  std::atomic<std::uint64_t> statements = 0;
  std::atomic<std::int64_t> backed_up_at = 0;  // In Unix milliseconds, by the latest to succeed.

 private:
  std::once_flag backups_started_;
  std::optional<ThreadExecutor> backups_;
};

}  // namespace winnow
