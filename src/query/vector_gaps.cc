#include "query/vector_gaps.h"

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
    for (std::uint32_t row = 0; row < part.rows(); ++row) {
      const float* vector = place ? tail.VectorAt(*place, row) : nullptr;
      gaps.has_nulls |= vector == nullptr;
      gaps.has_zeros |= vector != nullptr && MayHaveNoDirection({vector, column.index->dimension});
    }
  }
  return gaps;
}

}  // namespace winnow
