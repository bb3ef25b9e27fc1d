#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "base/limits.h"
#include "io/read_options.h"

namespace winnow {

// What an acknowledged write survives.
enum class Durability : std::uint8_t {
  kSync,    // Power loss.
  kSecond,  // A crash of the process; and power loss, after a second.
};

// A segment's codes and edges must fit in memory while it is built.
inline constexpr std::size_t kSegmentRowsMax = 4'000'000;

struct StoreOptions {
  bool read_only = false;
  Durability durability = Durability::kSync;
  Access access = Access::kMapped;  // Of tables that name none.
  // If false, segments are merged only on request, and writers are not slowed for their number.
  bool merges = true;
  std::size_t merge_threads = 1;  // For each of the two merges that may run at once.
  Duration lock_wait_max = std::chrono::seconds(50);
  Limits limits = {};
  // A tail is flushed at this size, unless its table names another or the memory budget is small.
  std::size_t tail_bytes_max = std::size_t{128} << 20;
  // A transaction should spill each time that it has taken this much, or an eighth of the budget.
  std::size_t spill_bytes = std::size_t{256} << 20;
  // Rows are refused while the disk has less than this free, beyond what the tails will need.
  std::uint64_t disk_reserve_bytes = std::uint64_t{64} << 20;

  // Tests shrink these.
  std::size_t segment_rows_max = kSegmentRowsMax;
  std::size_t graph_nodes_min = 2000;  // A walk would score about as many codes as a scan of fewer.
  std::uint64_t log_file_bytes = std::uint64_t{32} << 20;
};

}  // namespace winnow
