// The demo's tour of SQL.
#pragma once

#include <string>

#include "cli/query_batch.h"

namespace winnow {

// Makes a table of `photos` in `folder` unless it is there, and shows some queries with their
// results. `labels_path` is an IDX file of each photo's class.
Result<void> TourShop(const std::string& folder, const Queries& photos,
                      const std::string& labels_path);

}  // namespace winnow
