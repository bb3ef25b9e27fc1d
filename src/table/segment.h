#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/schema.h"
#include "table/segment_files.h"
#include "vector/code_set.h"
#include "vector/graph.h"
#include "vector/vector_column.h"

namespace winnow {

// Rows that never change, ready to search: codes and edges in memory, raw vectors mapped. Any
// thread may use it.
struct Segment {
  static Result<Segment> Open(FileSystem& files, const std::string& folder,
                              const SegmentFiles& stored, const Schema& schema,
                              CodebookCache& codebooks);

  // The codebook alone, without the cost of the rest.
  static Result<std::shared_ptr<const Codebook>> OpenCodebook(FileSystem& files,
                                                              const std::string& folder,
                                                              const SegmentFiles& stored,
                                                              CodebookCache& codebooks);

  std::int64_t first_id;
  VectorColumn vectors;
  CodeSet codes;
  std::optional<Graph> graph;
  std::uint64_t index_bytes;  // Of the files of codes and graph.
};

// A table at one moment. It stays searchable whatever happens to the table afterwards.
struct Snapshot {
  Schema schema;
  std::vector<std::shared_ptr<const Segment>> segments;  // Oldest first.
};

}  // namespace winnow
