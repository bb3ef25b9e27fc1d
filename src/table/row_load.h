// Rows that come a column at a time, in any order of keys, straight into segments.
#pragma once

#include <optional>
#include <vector>

#include "table/live_table.h"
#include "table/segment_writer.h"

namespace winnow {

struct RowChunk {
  // By place in the schema, with values that would pass CheckValue(). One that is empty stands for
  // the column's fill, or for generated keys; it is then so in every chunk.
  std::vector<Batch> columns;
  std::vector<std::uint64_t> lines;  // Of each row, for messages.

  [[nodiscard]] std::size_t rows() const { return lines.size(); }
};

class ChunkSource {
 public:
  virtual ~ChunkSource() = default;
  [[nodiscard]] virtual std::string name() const = 0;
  // Unset at the end. It may run loops on `pool`.
  virtual Result<std::optional<RowChunk>> Next(ThreadPool& pool) = 0;
};

struct RowLoad {
  const LiveTable& table;        // As it is before, with no rows in a tail.
  const TableView& rows;         // Of that.
  std::int64_t first_id;         // For generated keys.
  std::size_t segment_rows_max;  // One is also cut once its rows take a quarter of the budget.
};

struct LoadedSegments {
  std::vector<Segment> segments;  // Durable, but of no table until they are attached.
  std::int64_t largest_key = -1;  // If keys are integers.
};

// A key that comes twice, or that the table has, is an error.
Result<LoadedSegments> WriteChunks(const Workshop& workshop, const RowLoad& load,
                                   ChunkSource& source);

}  // namespace winnow
