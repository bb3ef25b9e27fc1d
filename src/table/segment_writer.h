// Writing the files of a segment. After a failure, those that were begun are garbage.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "io/checked_writer.h"
#include "table/live_table.h"
#include "table/segment.h"
#include "vector/code_set_builder.h"
#include "vector/graph_builder.h"
#include "winnow/import.h"

namespace winnow {

// Where new files are written, and with what.
struct Workshop {
  Shelf shelf;
  std::function<StoredFile(FileRole)> name_file;
  ThreadPool& pool;
  Progress progress;            // Not empty.
  std::size_t graph_nodes_min;  // Fewer get no graph.
  ReadOptions reading;
  // Told which column the work since the last call was for, or 0.
  std::function<void(ColumnId)> charge = [](ColumnId /*column*/) {};
};

// A file that is being written.
struct NewFile {
  static Result<NewFile> Create(const Shelf& shelf, StoredFile stored, FileFormat format);
  // Completes it, and starts the disk on the sync that is still to be waited for.
  Result<void> Finish();

  StoredFile stored;
  CheckedWriter writer;
};

// Writes one indexed column. Raw vectors go straight to their file, so only codes and edges need
// memory. One thread at a time may use it, calling these in order.
class VectorWriter {
 public:
  // Both must outlive the writer.
  VectorWriter(const Workshop& workshop, const Column& column)
      : workshop_(workshop), column_(column) {}

  // Whole vectors, which have passed CheckValues(), for the next rows.
  Result<void> Append(std::span<const float> values);
  // In place of Append() and Skip(): takes the raw vectors of `old`, and their file, as they are.
  void Reuse(const SegmentVectors& old);
  // The next row has none.
  void Skip() { ++rows_; }
  [[nodiscard]] std::uint32_t rows() const { return rows_; }
  // If so, there is nothing to finish.
  [[nodiscard]] bool empty() const { return files_.empty(); }

  // `known` and `quick` are as in CodebookRequest.
  Result<const CodeSet*> Encode(std::vector<SharedCodebook> known, bool quick,
                                const FindCode& find_code);
  // It may be left out. `wear` is as in VectorFiles.
  Result<void> Link(const GraphSeed& seed, float wear);
  // Makes the contents of its files durable. If the segment `is_live`, its codes and edges go
  // straight into the page cache, so that the searches which move to it find it warm.
  Result<SegmentVectors> Finish(bool is_live);

 private:
  Result<void> FinishRaw();

  const Workshop& workshop_;
  const Column& column_;
  std::uint32_t rows_ = 0;
  Bitset present_;
  std::vector<NewFile> files_;  // Synced last, so that the disk works while the next is computed.
  CodeSet codes_;
  std::optional<Graph> graph_;
  SegmentVectors written_;
};

// Fills the batch with `count` rows of a column, from `first`.
using SupplyColumn = std::function<Result<void>(const Column& column, std::uint32_t first,
                                                std::uint32_t count, Batch& into)>;

// Writes, durably, a segment's columns other than indexed vectors. Its keys must ascend.
Result<Segment> WriteRows(const Workshop& workshop, const Schema& schema, std::uint32_t rows,
                          const SupplyColumn& supply);

// `segment`, with the codes and graphs that the table's indexes ask for, which are durable. Its
// rows and raw vectors stay in their files.
Result<Segment> UpdateIndexes(const Workshop& workshop, const LiveTable& table, Segment segment);
bool HasIndexToUpdate(const Schema& schema, const Segment& segment, std::size_t graph_nodes_min);

}  // namespace winnow
