#pragma once

#include <vector>

#include "table/segment_writer.h"
#include "table/vector_writer.h"

namespace winnow {

// Writes durable segments for a table whose key is an integer. Their keys count up from `first_id`.
using SegmentMaker = std::function<Result<std::vector<Segment>>(
    const Workshop& workshop, const Schema& schema, std::int64_t first_id)>;

struct BulkLoad {
  const Schema& schema;  // Its key is an integer.
  const Column& column;  // The indexed one that is loaded. The others take their fill.
  std::int64_t first_id;
  std::vector<SharedCodebook> codebooks;  // The table's.
  std::size_t segment_rows_max;           // One also takes at most half of the budget to build.
};

// Streams `source` into segments, which are durable but belong to no table until they are attached.
// Their codes and edges are not kept in memory. A bad value is an error that names the source and
// its row.
Result<std::vector<Segment>> WriteSegments(const Workshop& workshop, BulkLoad load,
                                           VectorSource& source);

}  // namespace winnow
