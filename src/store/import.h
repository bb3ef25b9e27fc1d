#pragma once

#include "store/core.h"
#include "table/bulk_load.h"
#include "winnow/import.h"

namespace winnow {

// See Database::Import. It locks the table, writes segments, and commits them in one log record.
Result<ImportedRows> Import(Core& core, std::string_view name, VectorSource& source,
                            const IndexOptions& options, ThreadPool& pool,
                            const Progress& progress);

// See Store::Append.
Result<void> Append(Core& core, std::string_view name, ThreadPool& pool, const SegmentMaker& make);

}  // namespace winnow
