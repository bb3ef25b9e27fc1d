#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "access/users.h"
#include "sql/session.h"

namespace winnow::http {

// The server, as far as its pages and reports show it. Any thread may use it.
struct Site {
  SqlEngine& engine;
  Users& users;
  std::vector<std::string> hosts;  // See Admit().
  std::function<double()> write_headroom;
  std::function<std::uint64_t()> refused_connections;
};

}  // namespace winnow::http
