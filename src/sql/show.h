// SHOW, DESCRIBE and information_schema.
#pragma once

#include "sql/context.h"
#include "sql/listing.h"

namespace winnow::sql {

Result<Listing> RunShow(const Context& context, const Show& show);
std::vector<ResultColumn> ColumnsOf(const Show& show);

// A table of information_schema.
Result<Listing> ListCatalog(const Context& context, std::string_view name);

}  // namespace winnow::sql
