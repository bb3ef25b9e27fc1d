cmake_minimum_required(VERSION 3.25)
project(nearest LANGUAGES CXX)

if(WINNOW_GIT)
  include(FetchContent)
  FetchContent_Declare(winnow GIT_REPOSITORY ${WINNOW_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(winnow)
else()
  find_package(winnow 0.1 REQUIRED)
endif()

add_executable(nearest nearest.cc)
target_link_libraries(nearest PRIVATE winnow::winnow)
