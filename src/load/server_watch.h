#pragma once

#include <optional>
#include <vector>

#include "load/resp_link.h"

namespace winnow::load {

// What INFO says. A figure that the server does not have is 0, or unset.
struct ServerState {
  static Result<ServerState> Of(RespLink& link);

  double cpu_seconds = 0;
  std::optional<double> merges;  // Or rewrites of its append-only file.
  double backlog = 0;            // Writes that are queued, or rows that are in no graph.
  bool is_throttling = false;
  bool is_working = false;  // In the background.
};

// Waits until the server has had no background work for a while.
Result<ServerState> Settle(RespLink& link);

// Whether a run at that rate, over so many keys, was leaving ever more undone. The states are
// evenly spread over it.
bool BacklogGrows(const std::vector<ServerState>& states, double rate, double keys);

}  // namespace winnow::load
