#pragma once

#include "doors/valkey/command_run.h"
#include "doors/valkey/request_reader.h"
#include "net/input_share.h"

namespace winnow::valkey {

// One connection. A stretch of its pipeline is one transaction. Once that has its number the next
// may start, and the replies are held until they are durable, so a whole pipeline shares a sync.
class Session final : public Conversation {
 public:
  Session(Shared& shared, Peer& peer);
  ~Session() override;

  Step Advance(Turn& turn) override;
  [[nodiscard]] bool is_mostly_quick() const override { return true; }
  [[nodiscard]] bool is_pipelined() const override { return true; }
  [[nodiscard]] bool is_holding() const override { return is_in_multi_; }
  [[nodiscard]] bool is_receiving() const override { return request_memory_.is_counted(); }
  std::string Farewell(const Error& why) override;
  bool HoldInput(std::size_t bytes) override;
  void Interrupt() override;

 private:
  enum class Wait : std::uint8_t { kNone, kCommit, kPublication, kIndex };

  Result<void> CheckOpening(std::string_view input);
  void Parse(InputBuffer& input);
  Pause Idle(Turn& turn);
  Pause Dispatch(Turn& turn);

  // In session_login.cc.
  void LogOut();
  Result<void> LogIn(Strings args);
  [[nodiscard]] Result<void> Permit(const Request& request) const;

  // In session_transaction.cc.
  Pause Control(const Request& request, Turn& turn);
  Result<void> Enqueue(const Request& request);
  Result<void> Watch(Strings names);
  Pause Exec(Turn& turn);
  void EndTransaction();

  void Announce(bool writes);
  Pause Start(Turn& turn);
  Pause Finish(const Result<void>& result, Turn& turn);
  Step AwaitPublication();
  void Release(Turn& turn);
  void SetState(const ConnectionState& state);
  // For that many replies.
  std::string& Output(Turn& turn, std::size_t replies = 1);

  Shared& shared_;
  Peer& peer_;
  const std::shared_ptr<SessionHandle> handle_;
  ClientRecord* record_;
  ConnectionState state_;

  RequestReader reader_;
  RequestList pipeline_;
  std::size_t next_ = 0;
  std::size_t alone_until_ = 0;  // A stretch has failed, and each of its requests is tried alone.
  std::optional<Error> protocol_error_;  // After the last of `pipeline_`.
  bool has_opened_ = false;
  bool is_closing_ = false;
  bool may_poll_ = false;

  CommandRun run_;
  keyspace::KeyWrite write_;
  Wait wait_ = Wait::kNone;
  Result<Sequence> outcome_ = 0;  // Of that wait.
  std::optional<Duration> waiting_since_;
  bool is_answering_ = false;      // From a run's first start until it has its replies.
  std::size_t counted_ahead_ = 0;  // Of those, by the handle.

  Sequence unpublished_ = 0;
  std::string held_;
  std::size_t held_replies_ = 0;

  bool is_in_multi_ = false;
  bool is_doomed_ = false;
  RequestList queued_;
  Reservation queued_memory_;
  Reservation input_memory_{shared_.store().runtime().memory, MemoryUse::kQueries};
  InputShare request_memory_{shared_.store().runtime().memory};
  keyspace::WatchedKeys watched_;
};

}  // namespace winnow::valkey
