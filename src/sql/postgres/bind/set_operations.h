#pragma once

#include "sql/postgres/bind/select.h"

namespace winnow::pg::binding {

// UNION, INTERSECT or EXCEPT, without its ORDER BY and LIMIT. The outputs are slots.
Result<Selection> BindSetOperation(Scope& scope, const Select& select, CommonTableState* recursive);

}  // namespace winnow::pg::binding
