#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/clock.h"
#include "base/memory_budget.h"
#include "doors/http/site.h"
#include "net/door.h"

namespace winnow::http {

// Serves Manticore's JSON requests, each of which it turns into SQL; and the console and metrics.
class HttpDoor final : public Door {
 public:
  // `clock`, and what `site` refers to, must outlive it.
  HttpDoor(Site site, std::size_t body_bytes_max, MemoryBudget memory, const Clock& clock)
      : site_(std::move(site)),
        body_bytes_max_(body_bytes_max),
        memory_(std::move(memory)),
        clock_(clock) {}

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override;

 private:
  class Client;

  const Site site_;
  const std::size_t body_bytes_max_;
  const MemoryBudget memory_;
  const Clock& clock_;
};

}  // namespace winnow::http
