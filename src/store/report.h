// What each table is made of, and what its indexes cost.
#pragma once

#include <cstdint>
#include <vector>

#include "store/status.h"
#include "table/live_table.h"

namespace winnow {

struct Core;

struct SegmentReport {
  std::uint64_t number = 0;
  std::uint64_t rows = 0;
  std::uint64_t deleted_rows = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t cached_bytes = 0;  // In the page cache. Mapped pages are the kernel's.
  bool awaits_graph = false;
};

struct IndexReport {
  enum class Kind : std::uint8_t { kVectors, kText, kAttributes };

  Kind kind;
  // Places in the schema. The text fields share a file, and so do the attributes.
  std::vector<std::size_t> columns = {};
  std::uint64_t disk_bytes = 0;  // For vectors, of their codes and graphs.
  std::uint64_t cached_bytes = 0;
  Duration cpu{};  // Of keeping it up to date, since the store was opened.
};

struct TableReport {
  Table definition;
  TableStatus status;
  std::vector<SegmentReport> segments = {};
  std::vector<IndexReport> indexes = {};
};

TableStatus StatusOf(Core& core, const LiveTable& table, Sequence at);
TableReport ReportOn(Core& core, const LiveTable& table, Sequence at);

}  // namespace winnow
