#include "access/role.h"

#include <array>

namespace winnow {

std::string_view NameOf(Role role) {
  constexpr std::array<std::string_view, 4> kNames = {"none", "read", "write", "admin"};
  return kNames[static_cast<std::size_t>(role)];
}

std::optional<Role> RoleNamed(std::string_view name) {
  for (const Role role : {Role::kRead, Role::kWrite, Role::kAdmin}) {
    if (NameOf(role) == name) return role;
  }
  return std::nullopt;
}

Failure Identity::Deny(Role needed, std::string_view action) const {
  return Fail(ErrorCode::kDenied, "permission denied: {} needs the role {}, and user '{}' has {}",
              action, NameOf(needed), user, NameOf(role));
}

}  // namespace winnow
