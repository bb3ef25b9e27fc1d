// What the files of the catalog's functions share.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/functions/routine.h"
#include "sql/postgres/tables/context.h"

namespace winnow::pg::catalog {

inline Context& ContextOf(const Invocation& call) {
  return static_cast<Context&>(call.environment);
}

inline Oid OidArgument(const Invocation& call, std::size_t i) {
  return static_cast<Oid>(call.integer(i));
}

// What a call site keeps through one statement, since it may be called for each relation.
struct KeptCatalog {
  std::int64_t statement_time = 0;
  std::optional<Directory> directory;
  std::optional<std::vector<Description>> descriptions;
};

Result<KeptCatalog*> CatalogOf(const Invocation& call);
// The one whose number is the first argument, or null.
Result<const NamedRelation*> RelationArgument(const Invocation& call);

template <bool kAnswer>
Result<Value> Always(const Invocation& /*call*/) {
  return Value::Bool(kAnswer);
}

// Each is defined in the file of its name.
std::span<const Routine> AccessRoutines();
std::span<const Routine> DescribingRoutines();
std::span<const Routine> SessionRoutines();
std::span<const Routine> StorageRoutines();

}  // namespace winnow::pg::catalog
