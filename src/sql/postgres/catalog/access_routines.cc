// Functions of what the session's user may do, and of other sessions.
#include <array>

#include "base/ascii.h"
#include "sql/postgres/catalog/routines.h"
#include "sql/postgres/types/errors.h"
#include "watch/session_registry.h"

namespace winnow::pg::catalog {
namespace {

std::optional<Role> RoleForPrivilege(std::string_view name) {
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto one) { return SameWord(name, one); });
  };
  if (is_any({"select", "usage", "connect"})) return Role::kRead;
  if (is_any({"insert", "update", "delete", "references", "create", "maintain", "temporary",
              "temp"})) {
    return Role::kWrite;
  }
  return is_any({"truncate", "trigger"}) ? std::optional(Role::kAdmin) : std::nullopt;
}

// Of any in a list. A role holds for every object alike.
Result<Value> HasPrivilege(const Invocation& call) {
  constexpr std::string_view kGranting = " with grant option";
  bool has_any = false;
  for (std::string_view rest = call.bytes(1); !rest.empty();) {
    std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
    name = name.substr(0, name.find_last_not_of(' ') + 1);
    const std::size_t space = std::min(name.find(' '), name.size());
    const bool grants = SameWord(name.substr(space), kGranting);
    const std::optional<Role> needed = RoleForPrivilege(grants ? name.substr(0, space) : name);
    if (!needed) return Raise("22023", "unrecognized privilege type: \"{}\"", name);
    has_any |= ContextOf(call).identity().role >= (grants ? Role::kAdmin : *needed);
  }
  return Value::Bool(has_any);
}

template <bool kQueryOnly>
Result<Value> SignalSession(const Invocation& call) {
  Context& context = ContextOf(call);
  Result<void> done = context.sessions().Kill(call.integer(0), kQueryOnly, context.identity());
  if (!done) context.Notify("WARNING", Raise("01000", "{}", done.error().message).value());
  return Value::Bool(done.has_value());
}

constexpr std::array kAccessRoutines = {
    Routine{"pg_has_role", "any text -> bool", Always<true>}.Stable(),
    Routine{"has_database_privilege", "any text -> bool", HasPrivilege}.Stable(),
    Routine{"has_schema_privilege", "any text -> bool", HasPrivilege}.Stable(),
    Routine{"has_table_privilege", "any text -> bool", HasPrivilege}.Stable(),
    Routine{"pg_cancel_backend", "int4 -> bool", SignalSession<true>}.Volatile(),
    Routine{"pg_terminate_backend", "int4 -> bool", SignalSession<false>}.Volatile(),
};

}  // namespace

std::span<const Routine> AccessRoutines() { return kAccessRoutines; }

}  // namespace winnow::pg::catalog
