#pragma once

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

// The scope's only range is the target of the INSERT, and so it is again afterwards.
Result<ConflictAction> BindOnConflict(Scope& scope, const Definition& table,
                                      const OnConflict& syntax);

}  // namespace winnow::pg::binding
