// Moving a table's files into memory and out of it, on request.
#pragma once

#include "base/stop_signal.h"
#include "table/table_view.h"

namespace winnow {

enum class Warmed : std::uint8_t { kIndex, kAll };

struct Warmth {
  std::uint64_t bytes = 0;
  std::uint64_t left_out_bytes = 0;  // For which the page cache has no room.
};

// Codes and graphs come first. The kernel decides for itself what to keep of mapped files.
Result<Warmth> Prewarm(const TableView& table, Warmed warmed, const StopSignal& stop);

// Empties the page cache and the kernel's of it, but for pages that queries are using. Gives the
// bytes that Prewarm() would read.
std::uint64_t Uncache(const TableView& table);

}  // namespace winnow
