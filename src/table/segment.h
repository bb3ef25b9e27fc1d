#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/lazy.h"
#include "column/column_file.h"
#include "table/segment_files.h"
#include "vector/code_set.h"
#include "vector/graph.h"

namespace winnow {

class IndexFile;

// Where segments are opened from.
struct Shelf {
  FileSystem& files;
  std::string folder;
  CodebookCache& codebooks;
};

// One indexed column of a segment. Codes and edges are read into memory on first use.
struct SegmentVectors {
  VectorFiles files;
  std::shared_ptr<const VectorColumn> raw;
  SharedCodebook codebook;
  std::shared_ptr<const Lazy<CodeSet>> codes;
  std::shared_ptr<const Lazy<Graph>> graph;  // Null if there is none.
};

// Rows that never change, sorted by key. It stays readable after its files have been removed. Any
// thread may use it, and a copy is cheap.
struct Segment {
  static Result<Segment> Open(const Shelf& shelf, const SegmentFiles& stored);

  // It is never reused, and attaching a graph does not change it.
  [[nodiscard]] std::uint64_t number() const { return rows_file.number; }
  [[nodiscard]] SegmentFiles files() const;
  // Null if no row has a vector in that column.
  [[nodiscard]] const SegmentVectors* FindVectors(ColumnId column) const;

  Result<void> OpenWords(const Shelf& shelf, const StoredFile& stored);

  // `into` has been Reset() for these rows. Adds to `bytes_read`.
  Result<void> Read(const Column& column, std::span<const std::uint32_t> wanted, Batch& into,
                    std::uint64_t& bytes_read) const;

  std::uint32_t rows = 0;
  StoredFile rows_file;
  std::shared_ptr<const ColumnFile> columns;
  std::vector<SegmentVectors> vectors;
  std::optional<StoredFile> words_file = {};
  std::shared_ptr<const IndexFile> words = {};  // Null if it has no text fields.
};

}  // namespace winnow
