#pragma once

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

// The scope's only range is the target of the INSERT, which is the only visible one afterwards.
Result<ConflictAction> BindOnConflict(Scope& scope, const Definition& table,
                                      const OnConflict& syntax);

}  // namespace winnow::pg::binding
