#include "load/server_watch.h"

#include <algorithm>
#include <thread>

#include "base/stopwatch.h"

namespace winnow::load {

Result<ServerState> ServerState::Of(RespLink& link) {
  WINNOW_ASSIGN(auto info, link.Info({"cpu", "persistence", "search"}));
  ServerState state;
  for (const char* name :
       {"used_cpu_sys", "used_cpu_user", "used_cpu_sys_children", "used_cpu_user_children"}) {
    state.cpu_seconds += info[name];
  }
  if (info.contains("merges") || info["aof_enabled"] != 0)
    state.merges = info["merges"] + info["aof_rewrites"];
  state.backlog = info["search_writer_queue_size"] + info["search_graph_backlog"];
  state.is_throttling = info["search_write_backlog"] > 0;
  state.is_working = info["search_writer_queue_size"] + info["search_background_jobs"] +
                         info["background_jobs"] + info["aof_rewrite_in_progress"] +
                         info["rdb_bgsave_in_progress"] >
                     0;
  return state;
}

Result<ServerState> Settle(RespLink& link) {
  constexpr double kQuietSeconds = 0.5;
  constexpr double kSecondsMax = 3600;
  const Stopwatch watch;
  for (double working_at = 0; watch.seconds() < kSecondsMax;) {
    WINNOW_ASSIGN(const ServerState state, ServerState::Of(link));
    if (state.is_working) working_at = watch.seconds();
    if (watch.seconds() - working_at >= kQuietSeconds) return state;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return Fail(ErrorCode::kSystem, "the server's background work has not ended within an hour");
}

// A backlog rises and falls with each merge, so it grows if its troughs do. It cannot pass the
// number of keys, and so one that stays near that counts too.
bool BacklogGrows(const std::vector<ServerState>& states, double rate, double keys) {
  const std::size_t third = states.size() / 3;
  if (third == 0) return false;
  const std::span early = std::span(states).first(third);
  const std::span late = std::span(states).last(third);
  const double trough = std::ranges::min(late, {}, &ServerState::backlog).backlog;
  const bool has_troughs = states.back().merges.value_or(3) - states[0].merges.value_or(0) >= 3;
  return std::ranges::all_of(late, &ServerState::is_throttling) ||
         (has_troughs &&
          trough > std::ranges::max(early, {}, &ServerState::backlog).backlog + rate) ||
         trough > keys / 2;
}

}  // namespace winnow::load
