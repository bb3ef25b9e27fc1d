#pragma once

#include <memory>
#include <string>
#include <vector>

#include "column/column_file.h"
#include "table/segment_files.h"
#include "vector/stored_index.h"

namespace winnow {

class IndexFile;

// Where segments are opened from.
struct Shelf {
  Result<std::shared_ptr<const CheckedFile>> Open(const StoredFile& stored, FileFormat format,
                                                  std::size_t sections) const;

  FileSystem& files;
  std::string folder;
  CodebookCache& codebooks;
  std::shared_ptr<PageCache> cache;
};

// One indexed column of a segment.
struct SegmentVectors {
  // From `files`.
  Result<void> OpenRaw(const Shelf& shelf, std::size_t rows, std::size_t dimension);
  Result<void> OpenGraph(const Shelf& shelf);

  [[nodiscard]] bool HasGraphOf(const VectorIndex& index) const {
    return graph != nullptr && files.generation == index.generation;
  }

  VectorFiles files;
  SharedCodebook codebook;
  std::shared_ptr<const VectorColumn> raw;
  std::shared_ptr<const StoredCodes> codes;
  std::shared_ptr<const StoredGraph> graph;  // Null if there is none.
};

// Rows that never change, sorted by key. It stays readable after its files have been removed. Any
// thread may use it, and a copy is cheap.
struct Segment {
  static Result<Segment> Open(const Shelf& shelf, const SegmentFiles& stored);

  // Fails unless it can be read under that schema.
  [[nodiscard]] Result<void> CheckFits(const Schema& schema) const;

  // It is never reused, and attaching a graph does not change it.
  [[nodiscard]] std::uint64_t number() const { return rows_file.number; }
  [[nodiscard]] SegmentFiles files() const;
  // Null if no row has a vector in that column.
  [[nodiscard]] const SegmentVectors* FindVectors(ColumnId column) const;

  // Those that are read a page at a time.
  [[nodiscard]] std::vector<const Section*> Sections() const;

  Result<void> OpenWords(const Shelf& shelf, const StoredFile& stored);

  // `into` has been Reset() for these rows.
  Result<void> Read(const Column& column, std::span<const std::uint32_t> wanted, Batch& into,
                    ReadStream& reads) const;

  std::uint32_t rows = 0;
  StoredFile rows_file;
  std::shared_ptr<const ColumnFile> columns;
  std::vector<SegmentVectors> vectors;
  std::optional<StoredFile> words_file = {};
  std::shared_ptr<const IndexFile> words = {};  // Null if it has no text fields.
};

}  // namespace winnow
