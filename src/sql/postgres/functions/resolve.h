// Chooses among overloads, casts and types by PostgreSQL's rules. An argument of type kUnknown is
// a quoted literal, a NULL, or a parameter whose type is open.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/postgres/functions/routine.h"

namespace winnow::pg {

struct Overload {
  const Routine* routine = nullptr;
  // For each argument, the type to which the caller casts it, implicitly. None is kUnknown. An
  // argument that needs no cast has its own type here, with its modifier.
  std::vector<SqlType> parameters;
  SqlType result;
};

// Scalar, set-returning or aggregate; count(*) is count with no arguments. Fails with 42883 or
// 42725. SQL's special forms go by PostgreSQL's names for them:
//   substring(s, from [, for]), position(s, part), overlay(s, part, from [, for]),
//   btrim, ltrim and rtrim(s [, characters]), extract(field, x), timezone(zone, x),
//   like_escape(pattern, escape), similar_to_escape(pattern [, escape]),
//   current_date, current_timestamp, localtimestamp and localtime([precision]), greatest, least,
// and by these:
//   "array"(elements...), "[]"(array or jsonb, subscript), "[:]"(array, low, high).
// A slice's missing bounds are the least and the greatest int4.
Result<Overload> ResolveFunction(std::string_view name, std::span<const SqlType> arguments,
                                 std::span<const Routine> extra = {});

// Of one argument or two. LIKE and ILIKE are ~~ and ~~*, and their negations !~~ and !~~*.
Result<Overload> ResolveOperator(std::string_view name, std::span<const SqlType> arguments);
inline constexpr std::string_view kDistinctOperator = "is distinct from";

// The built-in overloads of a function or an operator.
std::span<const Routine* const> RoutinesNamed(std::string_view name);
bool IsAggregateName(std::string_view name);

// Each allows what those before it do.
enum class CastContext : std::uint8_t { kImplicit, kAssignment, kExplicit };

// A strict scalar routine to call with one argument of type `from` and the result type `to`, whose
// modifier it applies. Null if there is no such cast. kUnknown casts to everything, as text input.
const Routine* FindCast(SqlType from, SqlType to, CastContext context);

// For CASE, UNION, VALUES and their like, which `construct` names in the error (42804). It is text
// if all are unknown, and has a modifier only if all have the same.
Result<SqlType> CommonType(std::span<const SqlType> types, std::string_view construct);

}  // namespace winnow::pg
