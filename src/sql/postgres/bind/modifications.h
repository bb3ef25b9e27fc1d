// INSERT, UPDATE and DELETE. Each fills in the relation, the modification and the columns of the
// binder's Bound.
#pragma once

#include "sql/postgres/bind/scope.h"

namespace winnow::pg::binding {

Result<void> BindInsert(Scope& top, const Insert& insert);
Result<void> BindUpdate(Scope& top, const Update& update);
Result<void> BindDelete(Scope& top, const Delete& deletion);

}  // namespace winnow::pg::binding
