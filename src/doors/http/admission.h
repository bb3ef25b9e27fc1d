// Who a request is from, which is settled before its body is read.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "access/users.h"
#include "doors/http/request_reader.h"
#include "net/door.h"

namespace winnow::http {

struct Admission {
  Identity identity = {};
  std::optional<RequestReader::Refusal> refusal = {};
};

// `hosts` are the names, beyond localhost, that a server with no users goes by.
Admission Admit(const Request& request, const Peer& peer, Users& users,
                std::span<const std::string> hosts);

}  // namespace winnow::http
