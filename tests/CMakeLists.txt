find_package(GTest REQUIRED)

# One program, since linking is most of the cost of a small change. tests/long/ is for
# `make test-long`, and the tests of the command line are in Python.
file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cc)
list(FILTER test_sources EXCLUDE REGEX "/long/[^/]*$")
file(GLOB long_sources CONFIGURE_DEPENDS long/*_test.cc)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)

add_compile_options(-O1)  # They compile twice as fast; the engine keeps its own level.
add_library(winnow_test_support STATIC ${support_sources})
target_include_directories(winnow_test_support PUBLIC .)
target_link_libraries(winnow_test_support PUBLIC winnow_cli GTest::gmock GTest::gtest_main)
add_executable(winnow_tests ${test_sources})
add_executable(winnow_long_tests EXCLUDE_FROM_ALL ${long_sources})
target_link_libraries(winnow_tests PRIVATE winnow_test_support)
target_link_libraries(winnow_long_tests PRIVATE winnow_test_support)

include(GoogleTest)
gtest_discover_tests(winnow_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
