// The keys of Manticore's configuration that set nothing here.
#pragma once

#include <string_view>

#include "server/config_file.h"

namespace winnow {

// Succeeds if ignoring `entry` can change no answer and no guarantee, and else says why not.
// `section` is searchd or common.
Result<void> CheckIgnorable(std::string_view section, const ConfigEntry& entry);

}  // namespace winnow
