#pragma once

#include <utility>

#include "net/door.h"
#include "watch/session_handle.h"

namespace winnow {

// For the session of a connection, which must not outlive `peer`. By default it has not logged in.
inline Visitor VisitorOf(Peer& peer, Protocol protocol, Identity identity = {}) {
  return {peer.name(), protocol, std::move(identity),
          [&peer](const Error* why) { peer.Disconnect(why); }};
}

}  // namespace winnow
