#pragma once

#include <memory>

#include "doors/http/exchange.h"
#include "doors/http/site.h"

namespace winnow::http {

// Whether it needs no user: the console's own files, and whether the server is up.
bool IsPublic(const Request& request);

// The handler of the exchange's request. If there is none, it has written the reply.
std::unique_ptr<Handler> Route(Exchange& exchange, const Site& site, const Identity& who);

}  // namespace winnow::http
