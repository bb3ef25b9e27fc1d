#pragma once

#include "doors/valkey/shared.h"

namespace winnow::valkey {

// Serves a keyspace to Valkey's and Redis's clients.
class ValkeyDoor final : public Door {
 public:
  // All three must outlive it.
  ValkeyDoor(keyspace::Keyspace& keyspace, SessionRegistry& sessions, Users& users,
             const DoorOptions& options)
      : shared_(keyspace, sessions, users, options) {}
  ~ValkeyDoor() override { shared_.tasks.Close(); }

  std::unique_ptr<Conversation> Open(Peer& peer) override;
  [[nodiscard]] std::string Refusal(std::string_view reason) const override;

 private:
  Shared shared_;
};

}  // namespace winnow::valkey
