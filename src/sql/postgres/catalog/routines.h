// What the files of the catalog's functions share.
#pragma once

#include <span>

#include "sql/postgres/functions/routine.h"
#include "sql/postgres/tables/context.h"

namespace winnow::pg::catalog {

inline Context& ContextOf(const Invocation& call) {
  return static_cast<Context&>(call.environment);
}

inline Oid OidArgument(const Invocation& call, std::size_t i) {
  return static_cast<Oid>(call.integer(i));
}

template <bool kAnswer>
Result<Value> Always(const Invocation& /*call*/) {
  return Value::Bool(kAnswer);
}

// Each is defined in the file of its name.
std::span<const Routine> DescribingRoutines();
std::span<const Routine> SessionRoutines();
std::span<const Routine> StorageRoutines();

}  // namespace winnow::pg::catalog
