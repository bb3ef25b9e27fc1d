#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/clock.h"
#include "base/memory_budget.h"
#include "doors/mysql/login.h"
#include "net/door.h"
#include "sql/session.h"

namespace winnow::mysql {

// Serves an engine's SQL to MySQL's clients.
class MysqlDoor final : public Door {
 public:
  // `engine`, `users` and `clock` must outlive it. `options` are the engine's.
  MysqlDoor(SqlEngine& engine, Users& users, SqlOptions options, MemoryBudget memory,
            const Clock& clock)
      : engine_(engine),
        gate_(users),
        options_(std::move(options)),
        memory_(std::move(memory)),
        clock_(clock),
        opened_at_(clock.Elapsed()) {}

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override;
  [[nodiscard]] bool negotiates_tls() const override { return true; }

 private:
  class Client;

  SqlEngine& engine_;
  Gate gate_;
  const SqlOptions options_;
  const MemoryBudget memory_;

  // For COM_STATISTICS.
  const Clock& clock_;
  const Duration opened_at_;
  std::atomic<std::uint64_t> clients_ = 0;
  std::atomic<std::uint64_t> statements_ = 0;
};

}  // namespace winnow::mysql
