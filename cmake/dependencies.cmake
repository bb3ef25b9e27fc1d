# All from Debian's packages: scripts/packages.txt lists them.
include(cmake/engine-dependencies.cmake)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(STEMMER_LIBRARY stemmer REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  find_package(ZLIB REQUIRED)
  find_package(OpenSSL 3 REQUIRED)
  find_package(CLI11 REQUIRED)
  find_package(spdlog REQUIRED)
  find_package(Boost 1.81 CONFIG REQUIRED)
  pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
  pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
endif()
