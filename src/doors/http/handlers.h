// docs/http.md says what each takes and gives.
#pragma once

#include <memory>
#include <string>

#include "doors/http/exchange.h"
#include "doors/http/write_plan.h"

namespace winnow::http {

std::unique_ptr<Handler> NewSearchHandler(Exchange& exchange);
std::unique_ptr<Handler> NewSqlHandler(Exchange& exchange);
std::unique_ptr<Handler> NewWriteHandler(Exchange& exchange, Verb verb);
std::unique_ptr<Handler> NewPartialReplaceHandler(Exchange& exchange, std::string table,
                                                  std::string id);
std::unique_ptr<Handler> NewBulkHandler(Exchange& exchange);

}  // namespace winnow::http
