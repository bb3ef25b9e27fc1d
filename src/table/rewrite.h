// Making one segment of several parts: a flush of tails, or a merge of segments.
#pragma once

#include <optional>
#include <vector>

#include "table/live_table.h"
#include "table/segment_writer.h"
#include "table/vector_writer.h"

namespace winnow {

// Parts as they were at one moment. Reading them takes no lock, so work of low priority that does
// so cannot hold up a writer.
struct FrozenParts {
  // `places` are in live->parts. Tails among them must be closed.
  FrozenParts(const SharedTable& live, std::span<const std::size_t> places, Sequence sequence,
              const MemoryBudget& memory);

  SharedTable table;  // Without its tails, which a long merge would keep in memory once flushed.
  Sequence at;
  std::vector<Part> parts;
};

struct Rewritten {
  static constexpr std::uint32_t kGone = ~std::uint32_t{0};

  std::optional<Segment> segment;  // Unset if no row was left.
  // For each part and each of its rows, its row in the segment, or kGone.
  std::vector<std::vector<std::uint32_t>> new_rows;
};

// Leaves out what is deleted, and folds in what is patched. A rewrite of tails builds no graph, so
// that a flush is quick. The files' contents are durable.
Result<Rewritten> Rewrite(const Workshop& workshop, const FrozenParts& inputs);

// About what Rewrite() takes for each row of such a table. It reserves the rest itself.
std::size_t RewriteBytesPerRow(const LiveTable& table);

}  // namespace winnow
