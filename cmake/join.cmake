# With WINNOW_JOIN, replaces the sources in the list named `list` by one unit for each folder. The
# compiler and clang-tidy spend most of their time on headers, which are then read once. So a name in
# an anonymous namespace must be unique in its folder. Turn it off to rebuild one file quickly.
#
# CMake's own unity files hold absolute paths, which would miss the caches in every new clone.
function(winnow_join list)
  if(NOT WINNOW_JOIN)
    return()
  endif()
  set(joined ${PROJECT_BINARY_DIR}/joined)
  set(units "")
  foreach(source IN LISTS ${list})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(REPLACE "/" "_" unit ${folder})
    file(RELATIVE_PATH path ${joined} ${source})
    string(APPEND text_of_${unit} "#include \"${path}\"  // NOLINT(bugprone-suspicious-include)\n")
    list(APPEND units ${unit})
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT ${joined}/${unit}.cc CONTENT "${text_of_${unit}}")
  endforeach()
  list(TRANSFORM units REPLACE "(.+)" "${joined}/\\1.cc")
  set(${list} ${units} PARENT_SCOPE)
endfunction()
