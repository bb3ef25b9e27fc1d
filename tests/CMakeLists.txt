find_package(GTest REQUIRED)
find_package(SQLite3 REQUIRED)

add_compile_options(${WINNOW_TEST_FLAGS})

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
winnow_join(support_sources)
add_library(winnow_test_support STATIC ${support_sources})
target_include_directories(winnow_test_support PUBLIC .)
target_compile_definitions(winnow_test_support PUBLIC WINNOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(winnow_test_support
                      PUBLIC winnow_keyspace GTest::gmock GTest::gtest_main SQLite::SQLite3)

# The folders whose tests need more than the engine.
set(library_for_sql winnow_sql)
set(library_for_access winnow_clients)
set(library_for_check winnow_server)
set(library_for_net winnow_server)
set(library_for_doors winnow_server)
set(library_for_server winnow_server)
set(library_for_transfer winnow_transfer)
set(library_for_cli winnow_cli)
set(library_for_load winnow_cli)
set(library_for_fuzz winnow_cli)

# ctest runs one program, since linking is most of the cost of a small change. For work on one
# layer, winnow_tests_FOLDER has that folder's tests and needs no layer above it.
add_executable(winnow_tests)
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders long support)
foreach(folder IN LISTS folders)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  winnow_join(sources)
  add_library(${folder}_tests OBJECT ${sources})
  target_link_libraries(${folder}_tests PUBLIC ${library_for_${folder}} winnow_test_support)
  add_executable(winnow_tests_${folder} EXCLUDE_FROM_ALL)
  target_link_libraries(winnow_tests_${folder} PRIVATE ${folder}_tests)
  target_link_libraries(winnow_tests PRIVATE ${folder}_tests)
endforeach()

# For `make test-long`.
file(GLOB long_sources CONFIGURE_DEPENDS long/*.cc)
winnow_join(long_sources)
add_executable(winnow_long_tests EXCLUDE_FROM_ALL ${long_sources})
target_link_libraries(winnow_long_tests PRIVATE winnow_cli winnow_test_support)

# For `make fuzz`.
if(WINNOW_SANITIZE MATCHES "fuzzer")
  add_executable(winnow_fuzz EXCLUDE_FROM_ALL fuzz/driver/main.cc)
  target_link_libraries(winnow_fuzz PRIVATE fuzz_tests)
  target_link_options(winnow_fuzz PRIVATE -fsanitize=fuzzer)
endif()

include(GoogleTest)
gtest_discover_tests(winnow_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
