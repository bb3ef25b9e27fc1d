// Writing the vectors of a segment: raw, as codes and as a graph.
#pragma once

#include <optional>
#include <vector>

#include "table/live_table.h"
#include "table/workshop.h"
#include "vector/code_set_builder.h"
#include "vector/graph_builder.h"

namespace winnow {

// A segment with half as many has enough to learn a codebook from.
inline constexpr std::size_t kLearnedRowsMin = 2048;

// Writes one indexed column. Raw vectors go straight to their file, so only codes and edges need
// memory. One thread at a time may use it, calling these in order.
class VectorWriter {
 public:
  // Both must outlive the writer.
  VectorWriter(const Workshop& workshop, const Column& column)
      : workshop_(workshop), column_(column) {}

  // Whole vectors, which have passed CheckValues(), for the next rows.
  Result<void> Append(std::span<const float> values);
  // A vector or NULL for each. They must be aligned, as in a tail, a segment or an arena.
  Result<void> Append(const Batch& vectors);
  // In place of Append(): takes the raw vectors of `old`, and their file, as they are.
  void Reuse(const SegmentVectors& old);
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

// What a VectorWriter takes for each row, with records of that size.
std::size_t VectorBytesPerRow(const VectorIndex& index, std::size_t record_bytes);
// About the size of the records that the index is likely to get.
std::size_t GuessRecordBytes(const VectorIndex& index, std::span<const SharedCodebook> known);

// `segment`, with the codes and graphs that the table's indexes ask for, which are durable. Its
// rows and raw vectors stay in their files.
Result<Segment> UpdateIndexes(const Workshop& workshop, const LiveTable& table, Segment segment);
bool HasIndexToUpdate(const Schema& schema, const Segment& segment, std::size_t graph_nodes_min);

}  // namespace winnow
