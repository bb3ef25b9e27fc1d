#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/buffer.h"
#include "io/checked_file.h"
#include "io/checked_writer.h"
#include "vector/codebook.h"
#include "vector/codebook_cache.h"
#include "vector/vector_column.h"

namespace winnow {

// A run of nodes in the tree that leads a search to its start; cell 0 is the root. An inner cell's
// nodes are pivots: node first + i stands for the nodes nearest to it, which are in cell
// children + i and below. A leaf has children = 0.
struct Cell {
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t children;
};

// Which rows the nodes of a segment's vector column stand for. Rows with the same vector share a
// node. Nodes are numbered so that near vectors lie near each other, in codes and graphs alike.
struct NodeMap {
  static constexpr std::uint32_t kNoNode = ~std::uint32_t{0};

  Buffer<std::uint32_t> rows;        // Those with a vector, by node and then ascending.
  Buffer<std::uint32_t> row_starts;  // In `rows`, of each node and the end. Empty if one row each.
  Buffer<Cell> cells;
  Buffer<std::uint32_t> node_of_row;  // kNoNode for a row with no vector.

  // Fills node_of_row from the rest.
  void IndexRows(std::size_t row_count);

  [[nodiscard]] std::span<const std::uint32_t> RowsOf(std::uint32_t node) const {
    if (row_starts.size() == 0) return {&rows[node], 1};
    return {&rows[row_starts[node]], row_starts[node + 1] - row_starts[node]};
  }
};

// The codes of such a column, all in memory, as a build needs them. Searches use StoredCodes.
//
// The file has these sections: codebook | records | bounds | rows | row_starts | cells |
// squared_norms.
struct CodeSet : NodeMap {
  static constexpr std::size_t kRecordsSection = 1;
  static constexpr std::size_t kBoundsSection = 2;
  static constexpr std::size_t kNormsSection = 6;

  std::shared_ptr<const Codebook> codebook;
  Buffer<std::byte> records;    // By node.
  Buffer<CodeBounds> bounds;    // By node. Empty if the codebook holds floats.
  Buffer<float> squared_norms;  // Likewise, of the raw vectors: see MetricBounds.

  [[nodiscard]] std::size_t nodes() const { return records.size() / codebook->record_bytes(); }
  [[nodiscard]] const std::byte* Record(std::uint32_t node) const {
    return &records[node * codebook->record_bytes()];
  }
};

inline constexpr FileFormat kCodeSetFormat{{'c', 'o', 'd', 'e'}, 1};
inline constexpr std::size_t kCodeSetSections = 7;

Result<void> WriteCodeSet(const CodeSet& codes, CheckedWriter& file);

Result<std::shared_ptr<const Codebook>> ReadCodebook(const CheckedFile& file,
                                                     CodebookCache& codebooks);
// Fails unless the map is of `column`.
Result<NodeMap> ReadNodeMap(const CheckedFile& file, std::size_t nodes, const VectorColumn& column);

}  // namespace winnow
