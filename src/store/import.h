#pragma once

#include "store/core.h"
#include "store/store.h"
#include "table/bulk_load.h"
#include "table/row_load.h"
#include "winnow/import.h"

namespace winnow {

// See Database::Import. It locks the table, writes segments, and commits them in one log record.
Result<ImportedRows> Import(Core& core, std::string_view name, VectorSource& source,
                            const IndexOptions& options, ThreadPool& pool,
                            const Progress& progress);

// Likewise, for rows of any columns, and gives their number. `schema` is the table's, and makes it
// if it is new. Nobody may alter the table meanwhile.
Result<std::uint64_t> ImportRows(Store& store, std::string_view name, const Schema& schema,
                                 ChunkSource& source, ThreadPool& pool, const Progress& progress);

// See Store::Append.
Result<void> Append(Core& core, std::string_view name, ThreadPool& pool, const SegmentMaker& make);

}  // namespace winnow
