#pragma once

#include <memory>

#include "doors/http/exchange.h"

namespace winnow::http {

// The handler of the exchange's request. If there is none, it has written the reply.
std::unique_ptr<Handler> Route(Exchange& exchange);

}  // namespace winnow::http
