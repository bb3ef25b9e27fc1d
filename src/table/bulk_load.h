#pragma once

#include <memory>
#include <vector>

#include "table/segment_writer.h"

namespace winnow {

// A segment's codes and edges must fit in memory while it is built, so a larger load makes several.
inline constexpr std::size_t kSegmentRowsMax = 4'000'000;

struct BulkLoad {
  Schema schema;
  std::int64_t first_id;
  std::shared_ptr<const Codebook> codebook;  // The table's, if it has one.
  std::size_t segment_rows_max = kSegmentRowsMax;
};

// Streams `source` into segments, which are durable but belong to no table until a manifest names
// them. A bad value is an error that names the source and its row.
Result<std::vector<WrittenSegment>> WriteSegments(const Workshop& workshop, BulkLoad load,
                                                  VectorSource& source);

}  // namespace winnow
