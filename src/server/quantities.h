// The values that settings take, as people write them. Case and spaces before a unit do not matter.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

namespace winnow {

Result<std::uint64_t> ParseCount(std::string_view text, std::uint64_t min, std::uint64_t max);
// 512, 64k, 128M, 2GB, 1TiB: all in powers of 1,024.
Result<std::uint64_t> ParseBytes(std::string_view text, std::uint64_t min, std::uint64_t max);
// 5 or 5s, and us, ms, m, h, d, w. Above zero, and at most a year.
Result<Duration> ParseDuration(std::string_view text);
// 1 or 0, and the words that mean those.
Result<bool> ParseSwitch(std::string_view text);

}  // namespace winnow
