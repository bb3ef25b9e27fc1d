#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "sql/postgres/commands.h"
#include "watch/session_handle.h"

namespace winnow::pg {

// Runs one portal or one commit at a time, in steps between which it holds no thread. Its calls are
// those of Session.
class Runner {
 public:
  // All must outlive it.
  Runner(SessionState& state, NamedObjects& objects, TransactionBlock& block, SessionHandle& handle,
         std::function<void()> wake);
  ~Runner() { timers_.Close(); }

  void Execute(std::shared_ptr<OpenPortal> portal, std::uint64_t rows_max);
  void Sync();
  Result<Progress> Advance();
  void Supply(std::vector<Row> rows, std::vector<std::uint64_t> lines, bool is_last);
  // Drops what was running.
  void Abandon();

 private:
  using Step = Result<Progress> (Runner::*)();

  // Calls start(done). `then` is the next step, once that has set outcome_.
  template <class Start>
  Progress After(const Start& start, Step then);
  void CancelAtTimeLimit();
  Progress Finish(std::string tag, RowBatch rows = {});

  Result<Progress> Begin();
  Result<Progress> BeginFetch(const FetchCursor& fetch);
  Result<Progress> Open();
  Result<Progress> Declare(const DeclareCursor& declare);
  Result<Progress> Pump();
  Result<Progress> Deliver(RowBatch rows);
  Result<Progress> OpenWhenReadable();
  Result<Progress> TryAgainOr(Error error);
  Result<Progress> BeginCommit();
  Result<Progress> EndCommit();
  Result<Progress> FollowCommit();

  SessionState& state_;
  NamedObjects& objects_;
  TransactionBlock& block_;
  Commands commands_;
  SessionHandle& handle_;
  const std::function<void()> wake_;

  Step next_ = nullptr;
  Result<void> outcome_;
  // Of the two that pass it, the waiter and what it waits for, the second goes on.
  std::atomic<bool> is_gate_passed_ = false;

  std::shared_ptr<OpenPortal> portal_;  // Null for the commit of an implicit transaction.
  std::shared_ptr<OpenPortal> source_;  // Whose rows it gives: itself, or a cursor.
  std::uint64_t rows_to_skip_ = 0;
  std::uint64_t rows_wanted_ = 0;
  std::uint64_t rows_given_ = 0;
  std::vector<std::function<void(Done)>> after_commit_;

  Duration began_{};
  int restarts_ = 0;
  bool follows_locks_ = false;
  bool has_timer_ = false;
  std::atomic<std::uint64_t> statements_ended_ = 0;
  TaskScope timers_;
};

}  // namespace winnow::pg
