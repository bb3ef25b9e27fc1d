#pragma once

#include <deque>
#include <map>
#include <vector>

#include "base/limits.h"
#include "watch/latencies.h"
#include "watch/session_handle.h"

namespace winnow {

struct SlowStatement {
  std::int64_t unix_milliseconds;  // Of its end.
  Duration time;
  std::uint32_t session;
  Protocol protocol;
  std::string client;
  std::string user;
  std::string text;  // Its start.
  bool has_failed;
};

struct WatchOptions {
  Duration slow_time = std::chrono::seconds(1);
  std::function<void(const SlowStatement&)> on_slow = {};  // On any thread.
};

// The sessions of all doors, and what their statements have taken. Any thread may use it.
class SessionRegistry {
 public:
  struct Ended {
    const SessionHandle& session;
    std::string_view text;
    Duration time;
    bool writes;
    std::uint64_t requests;
    std::uint64_t failures;
  };

  // `clock` must outlive it.
  SessionRegistry(const Clock& clock, MemoryBudget memory, const Limits& limits,
                  WatchOptions options)
      : clock_(clock), memory_(std::move(memory)), limits_(limits), options_(std::move(options)) {}

  [[nodiscard]] const Clock& clock() const { return clock_; }
  [[nodiscard]] const MemoryBudget& memory() const { return memory_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] Duration slow_time() const { return options_.slow_time; }

  std::shared_ptr<SessionHandle> Add(Visitor visitor);
  void Remove(SessionHandle& session);

  [[nodiscard]] std::vector<std::shared_ptr<SessionHandle>> List() const;  // By id.
  [[nodiscard]] std::uint64_t total() const;                               // Ever added.
  // Cancels its statement, and unless `query_only` ends its connection. To whoever does not
  // oversee it, it does not exist: ErrorCode::kNotFound.
  Result<void> Kill(std::uint64_t id, bool query_only, const Identity& by) const;

  void Record(const Ended& statement);
  [[nodiscard]] Latencies::Totals latencies(Protocol protocol, bool writes) const {
    return latencies_[static_cast<std::size_t>(protocol)][writes ? 1 : 0].totals();
  }
  [[nodiscard]] std::uint64_t slow_count() const { return slow_count_; }
  [[nodiscard]] std::vector<SlowStatement> LatestSlow() const;  // The newest first.

 private:
  const Clock& clock_;
  const MemoryBudget memory_;
  const Limits limits_;
  const WatchOptions options_;
  std::array<std::array<Latencies, 2>, kProtocols.size()> latencies_;
  std::atomic<std::uint64_t> slow_count_ = 0;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<SessionHandle>> sessions_;
  std::uint32_t last_id_ = 0;
  std::uint64_t total_ = 0;
  std::deque<SlowStatement> slow_;
};

}  // namespace winnow
