# The engine, behind include/winnow/. Each folder is a layer: see ARCHITECTURE.md.
file(GLOB engine_sources CONFIGURE_DEPENDS base/*.cc io/*.cc expr/*.cc column/*.cc vector/*.cc
     text/*.cc table/*.cc store/*.cc query/*.cc api/*.cc)

# Only these files are compiled for more than the oldest processor. Their callers ask which it is.
list(FILTER engine_sources EXCLUDE REGEX "_(avx2|avx512_vnni|neon)\\.cc$")
# When optimised, the inner loops are left in small units, where limits on a unit's growth stop no
# inlining.
set(inner_loops "")
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O3")
  set(inner_loops ${engine_sources})
  set(in_query "accumulator|approximate_knn|binned_sum|coded_inputs|exact_knn|group_scanner|group_table")
  string(APPEND in_query "|matcher|part_search|rescorer|stored_condition")
  list(FILTER inner_loops INCLUDE REGEX "/(expr|column|vector|text)/[^/]*$|/query/(${in_query})\\.cc$")
  list(REMOVE_ITEM engine_sources ${inner_loops})
endif()
winnow_join(engine_sources)
list(APPEND engine_sources ${inner_loops})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  list(APPEND engine_sources column/kernels_avx2.cc vector/kernels_avx2.cc
       vector/kernels_avx512_vnni.cc)
  set_source_files_properties(column/kernels_avx2.cc vector/kernels_avx2.cc
                              PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(vector/kernels_avx512_vnni.cc
                              PROPERTIES COMPILE_OPTIONS "-mfma;-mavx512bw;-mavx512vl;-mavx512vnni")
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  list(APPEND engine_sources vector/kernels_neon.cc)
endif()

add_library(winnow_engine STATIC ${engine_sources})
target_include_directories(winnow_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/.>)
target_include_directories(winnow_engine SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(winnow_engine PUBLIC tl::expected fmt::fmt Threads::Threads
                      PRIVATE simdjson::simdjson PkgConfig::WINNOW_RE2 PkgConfig::WINNOW_ICU
                              PkgConfig::WINNOW_URING ${STEMMER_LIBRARY})
set_target_properties(winnow_engine PROPERTIES EXPORT_NAME engine)

# What other programs link: the engine, with only its public headers.
add_library(winnow_api INTERFACE)
add_library(winnow::winnow ALIAS winnow_api)
set_target_properties(winnow_api PROPERTIES EXPORT_NAME winnow)
target_compile_features(winnow_api INTERFACE cxx_std_20)
target_include_directories(winnow_api INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:include>)
target_link_libraries(winnow_api INTERFACE tl::expected $<LINK_ONLY:winnow_engine>)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

file(GLOB client_sources CONFIGURE_DEPENDS access/*.cc watch/*.cc)
winnow_join(client_sources)
add_library(winnow_clients STATIC ${client_sources})
target_link_libraries(winnow_clients PUBLIC winnow_engine PRIVATE OpenSSL::Crypto PkgConfig::WINNOW_ICU)

file(GLOB sql_sources CONFIGURE_DEPENDS sql/*.cc sql/postgres/*.cc sql/postgres/*/*.cc)
winnow_join(sql_sources)
add_library(winnow_sql STATIC ${sql_sources})
target_link_libraries(winnow_sql PUBLIC winnow_clients
                      PRIVATE Boost::headers PkgConfig::WINNOW_ICU PkgConfig::WINNOW_RE2)

file(GLOB keyspace_sources CONFIGURE_DEPENDS keyspace/*.cc)
winnow_join(keyspace_sources)
add_library(winnow_keyspace STATIC ${keyspace_sources})
target_link_libraries(winnow_keyspace PUBLIC winnow_engine)

file(GLOB server_sources CONFIGURE_DEPENDS net/*.cc doors/*/*.cc server/*.cc check/*.cc)
winnow_join(server_sources)
winnow_embed_console(${CMAKE_CURRENT_BINARY_DIR}/console_files.cc)
add_library(winnow_server STATIC ${server_sources} ${CMAKE_CURRENT_BINARY_DIR}/console_files.cc)
target_compile_definitions(winnow_server PRIVATE WINNOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(winnow_server PUBLIC winnow_sql winnow_keyspace
                      PRIVATE Boost::headers OpenSSL::SSL spdlog::spdlog)

file(GLOB transfer_sources CONFIGURE_DEPENDS transfer/*.cc)
winnow_join(transfer_sources)
add_library(winnow_transfer STATIC ${transfer_sources})
target_link_libraries(winnow_transfer PUBLIC winnow_sql PRIVATE ZLIB::ZLIB PkgConfig::HDF5)

# The command line without its main(), for tests and benchmarks.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc load/*.cc)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cc$")
winnow_join(cli_sources)
add_library(winnow_cli STATIC ${cli_sources})
target_link_libraries(winnow_cli PUBLIC winnow_server winnow_transfer PRIVATE PkgConfig::EDIT)

add_executable(winnow cli/main.cc)
target_compile_definitions(winnow PRIVATE WINNOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(winnow PRIVATE winnow_cli CLI11::CLI11)
