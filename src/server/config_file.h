// The syntax of Manticore's configuration files:
//   type [name [: parent]] {
//     key = value    # A backslash before a line's end joins the next, and \# is a plain #.
//   }
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace winnow {

inline constexpr std::size_t kConfigBytesMax = std::size_t{1} << 20;

struct ConfigEntry {
  std::string key;  // In lower case.
  std::string value;
  std::size_t line;
};

struct ConfigSection {
  std::string type;  // In lower case.
  std::size_t line;
  std::vector<ConfigEntry> entries;
};

// An error starts with "`name`, line N".
Result<std::vector<ConfigSection>> ParseConfig(std::string_view text, std::string_view name);
Result<std::vector<ConfigSection>> ReadConfig(const std::string& path);

// As Trim(), but it keeps line feeds.
std::string_view TrimBlanks(std::string_view text);

}  // namespace winnow
