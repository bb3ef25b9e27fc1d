// SHOW and DESCRIBE.
#pragma once

#include "sql/context.h"
#include "sql/listing.h"

namespace winnow::sql {

Result<Listing> RunShow(const Context& context, const Show& show);
std::vector<ResultColumn> ColumnsOf(const Show& show);

}  // namespace winnow::sql
