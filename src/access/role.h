#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow {

// Each may do all that those before it may.
enum class Role : std::uint8_t {
  kNone,   // Not logged in.
  kRead,   // Queries.
  kWrite,  // Changes rows and keys, and creates tables and indexes.
  kAdmin,  // Alters, empties and drops those, and looks after the server and others' connections.
};

std::string_view NameOf(Role role);
std::optional<Role> RoleNamed(std::string_view name);  // Never kNone.

// Who is at the other end of a connection.
struct Identity {
  // Of a server with no users.
  static Identity Anyone() { return {.role = Role::kAdmin}; }
  // Whoever has the data folder's files in any case, and so may name any other file too.
  static Identity Owner() { return {.role = Role::kAdmin, .is_owner = true}; }

  // ErrorCode::kDenied, unless it has that role. `action` is such as "DROP TABLE".
  [[nodiscard]] Result<void> Require(Role needed, std::string_view action) const {
    return role >= needed ? Result<void>() : Deny(needed, action);
  }
  [[nodiscard]] Failure Deny(Role needed, std::string_view action) const;
  // Whether it may see and end the other's statements.
  [[nodiscard]] bool Oversees(const Identity& other) const {
    return role == Role::kAdmin ||
           (role != Role::kNone && other.role != Role::kNone && user == other.user);
  }

  std::string user = {};  // Empty unless a password has proved it.
  Role role = Role::kNone;
  bool is_owner = false;
  std::uint64_t revision = 0;  // Of the user's entry.
};

}  // namespace winnow
