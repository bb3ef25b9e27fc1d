#include "table/dimensions.h"

#include <algorithm>

namespace winnow {

bool HasVectors(const Schema& schema) {
  return std::ranges::count(schema.columns, Type::kVector, &Column::type) != 0;
}

bool MayHaveCodes(const Column& column, std::size_t dimension) {
  return column.type == Type::kVector && !column.index && column.id < kDimensionUnit &&
         dimension != 0 && dimension < kDimensionMark / kDimensionUnit;
}

Column DimensionColumn(const Column& column, std::size_t dimension) {
  Column coded = UncodedColumn(column);
  coded.id += static_cast<ColumnId>(dimension) * kDimensionUnit;
  // Codes for cosine give bounds under the other metrics too.
  coded.index = VectorIndex{.dimension = static_cast<std::uint32_t>(dimension),
                            .metric = Metric::kCosine,
                            .has_graph = false};
  return coded;
}

Column UncodedColumn(const Column& column) {
  Column uncoded = column;
  uncoded.id += kDimensionMark;
  return uncoded;
}

}  // namespace winnow
