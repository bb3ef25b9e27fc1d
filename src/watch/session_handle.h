// What other threads may see of a session and do to it.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "access/role.h"
#include "base/memory_budget.h"
#include "base/stop_signal.h"
#include "store/transaction.h"

namespace winnow {

class SessionRegistry;

enum class Protocol : std::uint8_t { kMysql, kPostgres, kHttp, kValkey };
inline constexpr std::array kProtocols = {Protocol::kMysql, Protocol::kPostgres, Protocol::kHttp,
                                          Protocol::kValkey};
// "mysql".
std::string_view NameOf(Protocol protocol);

// Whom a session is for.
struct Visitor {
  std::string address;
  Protocol protocol = Protocol::kMysql;
  Identity identity = Identity::Owner();
  // Ends the connection, and tells its client `why` unless that is null. It is called on any
  // thread, but never once the session has ended, and must not block.
  std::function<void(const Error* why)> disconnect = {};
};

// Any thread may use it, and it may outlive its session.
class SessionHandle {
 public:
  struct Activity {
    Identity identity;
    std::optional<std::string_view> statement = {};  // Unset if it is idle.
    std::shared_ptr<const void> owner = {};          // Of that text.
    Duration since{};                                // When its latest statement began.
  };

  // `registry` must outlive the session.
  SessionHandle(SessionRegistry& registry, std::uint32_t id, Visitor visitor);

  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] const std::string& client() const { return client_; }
  [[nodiscard]] Protocol protocol() const { return protocol_; }
  // What its statements draw on.
  [[nodiscard]] const MemoryBudget& memory() const { return memory_; }
  [[nodiscard]] Activity activity() const;

  void Cancel() { CancelIfBegunBy(Duration::max(), false); }
  // For a statement that has passed the limit on time.
  void CancelIfOverdue(Duration begun_by) { CancelIfBegunBy(begun_by, true); }
  void Disconnect(const Error* why = nullptr);

  // The rest is for the session alone.
  [[nodiscard]] const Identity& identity() const { return activity_.identity; }
  void LogIn(Identity identity);
  StopSignal& stop() { return stop_; }
  void BeginStatement(std::shared_ptr<const void> owner, std::string_view text, bool writes);
  // For a pipeline, whose requests are answered together: `more` have joined it.
  void ExtendStatement(std::uint64_t more, bool writes);
  // Counts it, and gives it the name of the limit if that is what cancelled it.
  Error NoteFailure(Error error);
  void EndStatement();
  // Ends a write whose commit is a later request. ResumeStatement() says whether it could go on
  // with that, so that the two count as one. If anything else comes first, it counts alone.
  void SuspendStatement();
  bool ResumeStatement();
  [[nodiscard]] bool is_running() const { return activity_.statement.has_value(); }
  [[nodiscard]] bool is_overdue() const { return is_overdue_; }
  // For work between statements, which nothing can stop.
  void ForgetStop() { stop_.Reset(); }
  // Cancel() interrupts it.
  void Watch(const std::shared_ptr<Transaction>& transaction);
  // Calls `done` for whichever comes first: a call of the result, or Cancel().
  Done UnlessCancelled(Done done);
  // Waits for a Disconnect() that is under way, and makes later ones do nothing.
  void Close();

 private:
  struct Spent {
    std::shared_ptr<const void> owner;
    std::string_view text;
    Duration time;
  };

  void CancelIfBegunBy(Duration time, bool is_overdue);
  void Start(Spent so_far);
  void RecordSuspended();

  SessionRegistry& registry_;
  const std::uint32_t id_;
  const std::string client_;
  const Protocol protocol_;
  const MemoryBudget memory_;
  StopSignal stop_;
  std::atomic<bool> is_overdue_ = false;
  bool writes_ = false;
  std::uint64_t requests_ = 0;
  std::uint64_t failures_ = 0;
  std::optional<Spent> suspended_;

  mutable std::mutex mutex_;
  Activity activity_;
  std::weak_ptr<Transaction> transaction_;
  Done waiter_;

  std::mutex disconnect_mutex_;  // Apart, since `disconnect_` may well cancel.
  std::function<void(const Error*)> disconnect_;
};

}  // namespace winnow
