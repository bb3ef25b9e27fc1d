#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/clock.h"
#include "base/memory_budget.h"
#include "net/door.h"
#include "sql/session.h"

namespace winnow::http {

// Serves Manticore's JSON requests, each of which it turns into SQL.
class HttpDoor final : public Door {
 public:
  // `engine` and `clock` must outlive it.
  HttpDoor(SqlEngine& engine, std::size_t body_bytes_max, MemoryBudget memory, const Clock& clock)
      : engine_(engine),
        body_bytes_max_(body_bytes_max),
        memory_(std::move(memory)),
        clock_(clock) {}

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override;

 private:
  class Client;

  SqlEngine& engine_;
  const std::size_t body_bytes_max_;
  const MemoryBudget memory_;
  const Clock& clock_;
};

}  // namespace winnow::http
