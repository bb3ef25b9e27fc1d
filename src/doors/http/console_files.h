#pragma once

#include <span>
#include <string_view>

namespace winnow::http {

struct ConsoleFile {
  std::string_view name;
  std::string_view contents;
};

// Those of console/, which cmake/embed.cmake builds in.
std::span<const ConsoleFile> ConsoleFiles();

}  // namespace winnow::http
