#include "doors/valkey/door.h"

#include "doors/valkey/session.h"

namespace winnow::valkey {

std::unique_ptr<Conversation> ValkeyDoor::Open(Peer& peer) {
  return std::make_unique<Session>(shared_, peer);
}

std::string ValkeyDoor::Refusal(std::string_view reason) const {
  return fmt::format("-ERR max number of clients reached ({})\r\n", reason);
}

}  // namespace winnow::valkey
