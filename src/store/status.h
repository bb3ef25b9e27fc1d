// What a store reports of itself. Every figure is counted, and none estimated.
#pragma once

#include <cstdint>
#include <string>

namespace winnow {

struct TableStatus {
  std::uint64_t rows = 0;
  std::uint64_t deleted_rows = 0;  // That still take room.
  std::uint64_t tail_rows = 0;
  std::uint64_t tail_bytes = 0;  // In memory, with the deletes and patches that are not flushed.
  std::uint64_t segments = 0;
  std::uint64_t disk_bytes = 0;     // Of the segments.
  std::uint64_t index_bytes = 0;    // The part of that which is codes and graphs.
  std::uint64_t cached_bytes = 0;   // What the page cache holds of the segments.
  std::uint64_t unlinked_rows = 0;  // In segments whose graph is still to be built.
  std::uint64_t jobs = 0;  // Flushes, merges and graphs: running, or due once writes pause.
  double backlog = 0;      // Writers are slowed above 0, and held at 1.
};

// Counts are since the store was opened.
struct StoreStatus {
  std::uint64_t commits = 0;  // That wrote something.
  std::uint64_t log_syncs = 0;
  std::uint64_t log_bytes = 0;   // On disk now.
  std::uint64_t body_bytes = 0;  // Of older log files, which are kept for their bodies.
  std::uint64_t flushes = 0;
  std::uint64_t merges = 0;
  std::uint64_t graphs = 0;  // Built apart from a merge.
  std::uint64_t throttled_commits = 0;
  std::string write_failure;       // Why writes have stopped for good, if they have.
  std::string background_failure;  // Why the latest flush or merge failed, if it did.
};

}  // namespace winnow
