// The statements that change definitions, and those that look after tables.
#pragma once

#include <memory>
#include <string>

#include "sql/postgres/syntax/tree.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/results.h"

namespace winnow::pg {

bool IsDefinition(const Statement& statement);

// "CREATE TABLE". CREATE TABLE AS has "SELECT", which the job's rows_written() must follow.
std::string TagOf(const Statement& statement);

// If it may not run in a transaction block, what 25001's message calls it. Otherwise empty.
std::string_view NameIfOutsideBlocks(const Statement& statement);

// The job gives no rows. It may write several times, so if it fails, its transaction must be
// rolled back to where it began.
Result<std::unique_ptr<Job>> OpenDefinition(std::shared_ptr<const Statement> statement,
                                            Context& context);

}  // namespace winnow::pg
