#pragma once

#include <condition_variable>
#include <mutex>

#include "sql/postgres/session.h"

namespace winnow::pg {

// The owner's session, for a command that has a thread to spare for its waits.
class BlockingSession {
 public:
  // Gets each batch of a result, and the last even if it is empty.
  using TakeRows = std::function<Result<void>(std::span<const OutputColumn> columns,
                                              const RowBatch& rows, bool is_first)>;
  // Calls Session::Supply() once.
  using SupplyRows = std::function<Result<void>(Session& session)>;

  static Result<std::unique_ptr<BlockingSession>> Open(SqlEngine& engine);

  // As a simple query. Gives the count of rows in the last statement's tag. Either function may be
  // empty, and with no `supply` there is no COPY.
  Result<std::uint64_t> Run(std::string_view text, const TakeRows& take, const SupplyRows& supply);

  [[nodiscard]] Session& session() const { return *session_; }
  [[nodiscard]] const Environment& environment() const { return session_->environment(); }

 private:
  Result<std::uint64_t> RunAndCommit(std::string_view text, const TakeRows& take,
                                     const SupplyRows& supply);
  Result<std::uint64_t> RunPortal(const std::shared_ptr<Portal>& portal, const TakeRows& take,
                                  const SupplyRows& supply);
  Result<Progress> Advance();

  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
  std::unique_ptr<Session> session_;
};

}  // namespace winnow::pg
