include(${CMAKE_CURRENT_LIST_DIR}/engine-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/winnow-targets.cmake)
