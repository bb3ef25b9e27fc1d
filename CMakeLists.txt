cmake_minimum_required(VERSION 3.25)
project(winnow VERSION 0.1.0 LANGUAGES CXX)

option(WINNOW_TESTS "Build the tests" OFF)
option(WINNOW_WERROR "Treat warnings as errors" OFF)
option(WINNOW_JOIN "Compile each folder as one unit" ON)
set(WINNOW_TEST_FLAGS -O1 CACHE STRING "For the tests' own code, which then compiles twice as fast")
set(WINNOW_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/join.cmake)

add_subdirectory(src)
add_subdirectory(bench EXCLUDE_FROM_ALL)
if(WINNOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
