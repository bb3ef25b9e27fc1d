#pragma once

#include "store/core.h"
#include "winnow/import.h"

namespace winnow {

// See Database::Import. It locks the table, writes segments, and commits them in one log record.
Result<ImportedRows> Import(Core& core, std::string_view name, VectorSource& source,
                            const IndexOptions& options, ThreadPool& pool,
                            const Progress& progress);

}  // namespace winnow
