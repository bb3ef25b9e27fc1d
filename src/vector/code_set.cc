#include "vector/code_set.h"

#include <algorithm>

namespace winnow {
namespace {

// Whether a search could follow every number in `codes` without leaving an array, or looping.
bool IsConsistent(const NodeMap& codes, std::size_t nodes, const VectorColumn& column) {
  const std::size_t rows = column.count();
  const auto has_vector = [&](std::uint32_t row) { return row < column.rows() && column.Has(row); };
  const Buffer<std::uint32_t>& starts = codes.row_starts;
  if (nodes == 0 || codes.rows.size() != rows ||
      !std::all_of(codes.rows.begin(), codes.rows.end(), has_vector)) {
    return false;
  }
  if (starts.size() == 0 ? nodes != rows
                         : (starts.size() != nodes + 1 || starts[0] != 0 || starts[nodes] != rows ||
                            std::adjacent_find(starts.begin(), starts.end(),
                                               std::greater_equal()) != starts.end())) {
    return false;
  }
  for (std::size_t i = 0; i < codes.cells.size(); ++i) {
    const Cell cell = codes.cells[i];
    if (std::size_t{cell.first} + cell.count > nodes) return false;
    if (cell.children != 0 && (cell.count == 0 || cell.children <= i ||
                               std::size_t{cell.children} + cell.count > codes.cells.size())) {
      return false;
    }
  }
  return codes.cells.size() != 0;
}

}  // namespace

void NodeMap::IndexRows(std::size_t row_count) {
  node_of_row = Buffer<std::uint32_t>(row_count);
  std::fill(node_of_row.begin(), node_of_row.end(), kNoNode);
  const std::size_t count = row_starts.size() == 0 ? rows.size() : row_starts.size() - 1;
  for (std::uint32_t node = 0; node < count; ++node) {
    for (const std::uint32_t row : RowsOf(node)) node_of_row[row] = node;
  }
}

Result<void> WriteCodeSet(const CodeSet& codes, CheckedWriter& file) {
  const ByteWriter codebook = codes.codebook->Serialize();
  for (const Bytes section :
       {codebook.bytes(), AsBytes(codes.records), AsBytes(codes.bounds), AsBytes(codes.rows),
        AsBytes(codes.row_starts), AsBytes(codes.cells), AsBytes(codes.squared_norms)}) {
    WINNOW_TRY(file.AddSection(section));
  }
  return {};
}

Result<std::shared_ptr<const Codebook>> ReadCodebook(const CheckedFile& file,
                                                     CodebookCache& codebooks) {
  WINNOW_ASSIGN(const Buffer<std::byte> stored, file.Load<std::byte>(0));
  std::shared_ptr<const Codebook> codebook = codebooks.Parse(stored);
  if (codebook == nullptr) return file.Damaged("its codebook is malformed");
  return codebook;
}

Result<NodeMap> ReadNodeMap(const CheckedFile& file, std::size_t nodes,
                            const VectorColumn& column) {
  NodeMap codes;
  WINNOW_ASSIGN(codes.rows, file.Load<std::uint32_t>(3));
  WINNOW_ASSIGN(codes.row_starts, file.Load<std::uint32_t>(4));
  WINNOW_ASSIGN(codes.cells, file.Load<Cell>(5));
  if (!IsConsistent(codes, nodes, column)) return file.Damaged("its sections disagree");
  codes.IndexRows(column.rows());
  const auto unmapped = std::ranges::count(codes.node_of_row, NodeMap::kNoNode);
  if (unmapped + column.count() != column.rows()) return file.Damaged("it lists a row twice");
  return codes;
}

}  // namespace winnow
