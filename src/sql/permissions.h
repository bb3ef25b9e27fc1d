#pragma once

#include <string_view>

#include "access/role.h"
#include "sql/syntax.h"

namespace winnow::sql {

struct Permission {
  Role role;
  std::string_view action;
};

// What it takes to start the statement. KILL and the cache's functions ask for more as they run.
Permission PermissionFor(const Body& body);

}  // namespace winnow::sql
