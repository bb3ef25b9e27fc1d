#pragma once

#include <string>

#include "expr/batch.h"
#include "query/query.h"

namespace winnow {

// Appends bytes whose plain order is that of values[i] under `key`. None is a prefix of another.
void PackSortValue(const Batch& values, std::size_t i, const SortKey& key, std::string& out);

}  // namespace winnow
