#include "doors/valkey/index_access.h"

#include "base/cpu_time.h"
#include "base/guarded.h"

namespace winnow::valkey {

// Clients tell this error from others by one or another of its phrases.
Result<keyspace::SharedIndex> IndexOf(const Call& call) {
  keyspace::SharedIndex index = call.keys.layout().databases[call.state.db].FindIndex(call.args[1]);
  if (index != nullptr) return index;
  return Fail(ErrorCode::kNotFound,
              "Index with name '{}' not found in database {} (Unknown index name)",
              Shown(call.args[1]), call.state.db);
}

Result<TableView> AwaitRows(Call& call, const keyspace::Index& index,
                            std::optional<std::int64_t> timeout_ms) {
  const std::chrono::milliseconds limit(timeout_ms.value_or(call.shared.search_timeout_ms));
  const bool is_limited = limit != Duration::zero();
  if (index.is_filling) {
    WINNOW_TRY(call.session.stop().Check());
    if (call.keys.changes_catalog()) {
      return Refuse("Index '{}' is still being filled, and this transaction cannot wait for that",
                    Shown(index.name));
    }
    if (!is_limited || call.waited < limit) call.sequel = Sequel::kWait;
    return Refuse("Search operation cancelled due to timeout: index '{}' is still being filled",
                  Shown(index.name));
  }
  if (is_limited) call.session.stop().LimitTime(call.shared.clock(), limit - call.waited);
  return call.keys.ViewIndex(index);
}

Result<void> CountSearch(Call& call, Handler search) {
  SearchCounters& counters = call.shared.searches;
  CpuMeter meter = CpuMeter::Sampling(counters.successful + counters.failed);
  ++counters.running;
  Result<void> done = Guarded([&] { return search(call); });
  --counters.running;
  call.shared.keyspace.NoteSearch(meter.Lap());
  if (call.sequel == Sequel::kNone) ++(done ? counters.successful : counters.failed);
  if (done || done.error().code != ErrorCode::kCancelled || call.session.stop().stopped())
    return done;
  return Fail(ErrorCode::kCancelled, "Search operation cancelled due to timeout");
}

}  // namespace winnow::valkey
