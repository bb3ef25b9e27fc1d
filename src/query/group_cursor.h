#pragma once

#include <memory>

#include "query/cursor.h"

namespace winnow {

// For a query with a grouping.
Result<std::unique_ptr<Cursor>> OpenGroupCursor(TableView table, Query query,
                                                const QueryContext& context);

}  // namespace winnow
