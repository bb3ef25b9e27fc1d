#include "query/vector_gaps.h"

#include <numeric>

#include "vector/distance.h"

namespace winnow {

VectorGaps FindVectorGaps(const TableView& table, const Column& column) {
  VectorGaps gaps;
  for (const PartView& part : table.parts) {
    if (part.live_rows() == 0) continue;
    if (const Segment* segment = part.segment()) {
      const SegmentVectors* vectors = segment->FindVectors(column.id);
      gaps.has_nulls |= vectors == nullptr || vectors->raw->count() != segment->rows;
      gaps.has_zeros |= vectors != nullptr && vectors->files.has_zeros;
      continue;
    }
    const Tail& tail = *part.part().tail;
    const std::optional<std::size_t> place = tail.schema().Find(column.id);
    // Under a dimension column, the tail has vectors of the other dimensions too.
    std::vector<std::uint32_t> rows(part.rows());
    std::iota(rows.begin(), rows.end(), 0);
    Batch vectors;
    vectors.Reset(Type::kVector, rows.size());
    std::uint64_t bytes_read = 0;
    tail.Read(column, rows, vectors, bytes_read);
    const std::size_t dimension = column.index->dimension;
    for (const std::uint32_t row : rows) {
      const bool has_one = place && vectors.nulls[row] == 0 &&
                           vectors.bytes[row].size() == dimension * sizeof(float);
      gaps.has_nulls |= !has_one;
      gaps.has_zeros |= has_one && MayHaveNoDirection({tail.VectorAt(*place, row), dimension});
    }
  }
  return gaps;
}

}  // namespace winnow
