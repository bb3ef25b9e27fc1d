// Vectors in a column with no VectorIndex, which may have any dimension.
//
// A segment keeps those of each dimension as it would an indexed column: raw and with codes, under
// an id that holds both the column's and the dimension. Reading the column puts them together. No
// schema in the catalog names such a *dimension column*, so a new dimension takes no lock.
#pragma once

#include <cstddef>

#include "table/schema.h"

namespace winnow {

// Of one column in one segment. Vectors of its rarer dimensions lie among the attributes.
inline constexpr std::size_t kCodedDimensionsMax = 8;

// The id of a dimension column is, from the top: a set bit | 14 of the dimension | 17 of the id.
inline constexpr ColumnId kDimensionMark = ColumnId{1} << 31;
inline constexpr ColumnId kDimensionUnit = ColumnId{1} << 17;

constexpr bool IsDimensionId(ColumnId id) { return id >= kDimensionMark; }
// That of the schema's column, for either kind of id.
constexpr ColumnId WholeIdOf(ColumnId id) { return IsDimensionId(id) ? id % kDimensionUnit : id; }
constexpr bool IsDimensionOf(ColumnId id, ColumnId whole) {
  return IsDimensionId(id) && WholeIdOf(id) == whole;
}

bool HasVectors(const Schema& schema);

// Whether DimensionColumn() takes them.
bool MayHaveCodes(const Column& column, std::size_t dimension);
// It reads as `column` does where that has a vector of this dimension, and else as NULL.
Column DimensionColumn(const Column& column, std::size_t dimension);
// It reads as `column` does, but as NULL where a segment has the vector in a dimension column.
Column UncodedColumn(const Column& column);

}  // namespace winnow
