// What other threads may see of a session and do to it.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "query/knn_pool.h"
#include "sql/postgres/state/session_state.h"
#include "sql/session.h"
#include "store/transaction.h"

namespace winnow {
namespace sql {

// Any thread may use it, and it may outlive its session.
class SessionHandle {
 public:
  struct Activity {
    std::optional<std::string_view> statement;  // Unset if it is idle.
    std::shared_ptr<const void> owner;          // Of that text.
    Duration since{};                           // When its latest statement began.
  };

  SessionHandle(std::uint32_t id, std::string client, std::function<void()> disconnect,
                Duration now)
      : id_(id),
        client_(std::move(client)),
        activity_{{}, {}, now},
        disconnect_(std::move(disconnect)) {}

  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] const std::string& client() const { return client_; }
  [[nodiscard]] Activity activity() const;
  void Cancel();
  void Disconnect();

  // The rest is for the session alone.
  StopSignal& stop() { return stop_; }
  void BeginStatement(std::shared_ptr<const void> owner, std::string_view text, Duration now);
  void EndStatement();
  // For work between statements, which nothing can stop.
  void ForgetStop() { stop_.Reset(); }
  // Cancel() interrupts it.
  void Watch(const std::shared_ptr<Transaction>& transaction);
  // Calls `done` for whichever comes first: a call of the result, or Cancel().
  Done UnlessCancelled(Done done);
  // Waits for a Disconnect() that is under way, and makes later ones do nothing.
  void Close();

 private:
  const std::uint32_t id_;
  const std::string client_;
  StopSignal stop_;

  mutable std::mutex mutex_;
  Activity activity_;
  std::weak_ptr<Transaction> transaction_;
  Done waiter_;

  std::mutex disconnect_mutex_;  // Apart, since `disconnect_` may well cancel.
  std::function<void()> disconnect_;
};

// Any thread may use it.
class SessionRegistry {
 public:
  std::shared_ptr<SessionHandle> Add(std::string client, std::function<void()> disconnect,
                                     Duration now);
  void Remove(SessionHandle& session);

  [[nodiscard]] std::shared_ptr<SessionHandle> Find(std::uint64_t id) const;  // Or null.
  [[nodiscard]] std::vector<std::shared_ptr<SessionHandle>> List() const;     // By id.
  [[nodiscard]] std::uint64_t total() const;                                  // Ever added.

 private:
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<SessionHandle>> sessions_;
  std::uint32_t last_id_ = 0;
  std::uint64_t total_ = 0;
};

}  // namespace sql

struct SqlEngine::State {
  State(Store& served, SqlOptions chosen, Duration now)
      : store(served), options(std::move(chosen)), started(now) {}

  pg::SharedState for_postgres() { return {store, searchers, definitions, sequences}; }

  Store& store;
  const SqlOptions options;
  const Duration started;
  sql::SessionRegistry sessions;
  KnnPool searchers;
  pg::Definitions definitions;
  pg::Sequences sequences{store};
  std::atomic<std::uint64_t> statements = 0;
};

}  // namespace winnow
