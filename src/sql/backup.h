#pragma once

#include <string>
#include <vector>

#include "sql/context.h"
#include "sql/listing.h"

namespace winnow::sql {

std::vector<ResultColumn> BackupColumns();
// The folder that it names, if its session may write there.
Result<std::string> BindBackup(const Context& context, const Backup& backup);
// It blocks.
Result<Listing> RunBackup(SqlEngine::State& engine, const std::string& folder,
                          const StopSignal& stop);

}  // namespace winnow::sql
