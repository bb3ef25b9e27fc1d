# Writes the source file `output`, which defines ConsoleFiles() as the files of console/.
function(winnow_embed_console output)
  file(GLOB paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/console/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(entries "")
  foreach(path IN LISTS paths)
    cmake_path(GET path FILENAME name)
    file(READ ${path} contents)
    string(APPEND entries "    {\"${name}\", R\"embedded(${contents})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <array>

#include "doors/http/console_files.h"

namespace winnow::http {
constexpr auto kConsoleFiles = std::to_array<ConsoleFile>({
@entries@});
std::span<const ConsoleFile> ConsoleFiles() { return kConsoleFiles; }
}  // namespace winnow::http
]])
endfunction()
