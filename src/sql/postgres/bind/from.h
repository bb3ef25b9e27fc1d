// FROM and WHERE.
#pragma once

#include <optional>
#include <span>

#include "sql/postgres/bind/scope.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::binding {

// Adds the items' ranges to the scope. `target` is the scan of the table that an UPDATE or a
// DELETE changes, whose range is there already.
Result<Relation> BindFrom(Scope& scope, std::span<const FromItem> items,
                          std::optional<Relation> target = {});
Result<void> BindWhere(Scope& scope, const std::optional<Node>& where, Relation& relation);

// Lists it among the statement's tables.
Result<SharedDefinition> OpenTable(Binder& binder, const QualifiedName& name);

}  // namespace winnow::pg::binding
