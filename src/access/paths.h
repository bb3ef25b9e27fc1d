#pragma once

#include <string>
#include <string_view>

#include "access/role.h"

namespace winnow {

// A folder that statements may name files in.
struct OpenedFolder {
  std::string_view setting;  // That names it.
  std::string path = {};     // Empty: there is none.
};

// Where a path that a statement gives leads, with its links followed. A relative one starts from
// the folder. It is ErrorCode::kDenied unless that lies within the folder, or the path is the
// owner's.
Result<std::string> ResolvePath(std::string_view given, const OpenedFolder& folder,
                                const Identity& who);

}  // namespace winnow
