// What the server says of itself. docs/monitoring.md describes both.
#pragma once

#include <string>

#include "doors/http/json_writer.h"
#include "doors/http/site.h"

namespace winnow::http {

// In Prometheus's text format.
std::string Metrics(const Site& site);
// For the console. It has only the statements that `who` oversees.
void WriteStatus(const Site& site, const Identity& who, JsonWriter& json);

}  // namespace winnow::http
