#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "io/checked_writer.h"
#include "table/schema.h"
#include "table/segment_files.h"
#include "vector/codebook.h"
#include "winnow/import.h"

namespace winnow {

// Where new segments are written, and with what.
struct Workshop {
  FileSystem& files;
  std::string folder;
  std::function<std::uint64_t()> next_file_number;
  ThreadPool& pool;
  Progress progress;  // Not empty.
};

struct WrittenSegment {
  SegmentFiles files;
  std::uint64_t index_bytes;  // Of the files of codes and graph.
  std::string codes;          // In words.
};

// Writes one segment. Raw vectors go straight to their file, so only codes and edges need memory.
// One thread at a time may use it. After a failure, abandon it; its files are then garbage.
class SegmentWriter {
 public:
  // `workshop` must outlive the writer.
  static Result<SegmentWriter> Create(const Workshop& workshop, const Schema& schema,
                                      std::int64_t first_id);

  // Whole vectors, which have passed CheckValues().
  Result<void> Append(std::span<const float> values);
  [[nodiscard]] std::size_t rows() const { return rows_; }

  // Builds codes and a graph for the rows, of which there must be some, and makes the contents of
  // every file durable. `codebook` is the table's, if any; it becomes the one for the next segment.
  Result<WrittenSegment> Finish(std::shared_ptr<const Codebook>& codebook);

 private:
  struct NewFile {
    StoredFile stored;
    CheckedWriter writer;
  };

  SegmentWriter(const Workshop& workshop, const Schema& schema, std::int64_t first_id,
                NewFile vectors)
      : workshop_(&workshop), schema_(schema), first_id_(first_id), vectors_(std::move(vectors)) {}

  static Result<NewFile> CreateFile(const Workshop& workshop, FileRole role, FileFormat format);

  const Workshop* workshop_;
  Schema schema_;
  std::int64_t first_id_;
  NewFile vectors_;
  std::size_t rows_ = 0;
};

}  // namespace winnow
