#pragma once

#include "table/table_view.h"

namespace winnow {

// The rows that a search cannot rank. A flag may be set for a row that has been deleted.
struct VectorGaps {
  bool has_nulls = false;
  bool has_zeros = false;  // See MayHaveNoDirection().
};

// Of an indexed column. It reads no file.
VectorGaps FindVectorGaps(const TableView& table, const Column& column);

}  // namespace winnow
