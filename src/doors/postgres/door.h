#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "access/users.h"
#include "base/memory_budget.h"
#include "net/door.h"
#include "sql/session.h"

namespace winnow::pg {
class Session;
}  // namespace winnow::pg

namespace winnow::postgres {

// Serves an engine's SQL to PostgreSQL's clients.
class PostgresDoor final : public Door {
 public:
  // Both must outlive it. `request_bytes_max` bounds a message, and a row of a COPY.
  PostgresDoor(SqlEngine& engine, Users& users, std::size_t request_bytes_max, MemoryBudget memory)
      : engine_(engine),
        users_(users),
        request_bytes_max_(request_bytes_max),
        memory_(std::move(memory)) {}

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override;
  [[nodiscard]] bool negotiates_tls() const override { return true; }

 private:
  class Client;
  struct Cancellable {
    pg::Session* session;
    std::uint32_t secret;
  };

  // Gives the secret that a request to cancel must hold. It is withdrawn before it is destroyed.
  std::uint32_t Enrol(pg::Session& session);
  void Withdraw(const pg::Session& session);
  void Cancel(std::uint32_t session, std::uint32_t secret);

  SqlEngine& engine_;
  Users& users_;
  const std::size_t request_bytes_max_;
  const MemoryBudget memory_;

  std::mutex mutex_;
  std::unordered_map<std::uint32_t, Cancellable> sessions_;
};

}  // namespace winnow::postgres
