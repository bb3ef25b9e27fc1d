// What a client sends before it has a session. These packets have a length, but no type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "net/input_buffer.h"
#include "sql/postgres/session.h"

namespace winnow::postgres {

struct EncryptionRequest {
  bool is_tls;  // Or else it is GSSAPI.
};

struct CancelRequest {
  std::uint32_t session;
  std::uint32_t secret;
};

struct SessionRequest {
  pg::Session::Options options;         // The user, the database and the settings.
  bool is_newer = false;                // It asks for a later minor version.
  std::vector<std::string> extensions;  // Of the protocol, none of which is served.
};

using Startup = std::variant<EncryptionRequest, CancelRequest, SessionRequest>;

// Unset if more input is needed.
Result<std::optional<Startup>> ReadStartup(InputBuffer& input);

}  // namespace winnow::postgres
