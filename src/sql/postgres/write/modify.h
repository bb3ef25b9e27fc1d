// Statements that write rows. After a failure, the caller rolls back what the statement wrote.
#pragma once

#include <memory>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"
#include "sql/postgres/tables/results.h"

namespace winnow::pg {

// INSERT, UPDATE or DELETE. The job locks its table before it reads anything, and gives the rows
// of RETURNING as it goes.
Result<std::unique_ptr<Job>> OpenModification(std::shared_ptr<const Bound> bound,
                                              std::vector<Value> parameters, Context& context);

// COPY FROM. `columns` are places in the definition's columns, in the order of the supplied values.
Result<std::unique_ptr<Job>> OpenCopyIn(std::shared_ptr<const Definition> definition,
                                        std::vector<std::size_t> columns, Context& context);

// Whether a job failed because its table was altered, emptied or dropped since the statement was
// bound. It has then done nothing, and after Transaction::PrepareToRead() may be bound again.
bool IsStaleDefinition(const Error& error);

}  // namespace winnow::pg
