# `make install` and `make deb`. The component `program` is the package winnow, and `library` is
# libwinnow-dev. What makes winnow a service, `service`, is only in the package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_custom_command(
  OUTPUT winnow.1.gz
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man-page $<TARGET_FILE:winnow> winnow.1.gz
  DEPENDS winnow man-page)
add_custom_target(winnow_manual DEPENDS winnow.1.gz)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS winnow)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/winnow.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME winnow
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ../README.md ../ARCHITECTURE.md TYPE DOC)
install(DIRECTORY ../docs ../examples TYPE DOC PATTERN __pycache__ EXCLUDE)

install(FILES winnow.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES winnow.conf DESTINATION /etc/winnow COMPONENT service EXCLUDE_FROM_ALL)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/winnow)
install(TARGETS winnow_api winnow_engine EXPORT winnow-targets)
install(DIRECTORY ../include/winnow TYPE INCLUDE)
install(EXPORT winnow-targets NAMESPACE winnow:: DESTINATION ${cmake_folder})
write_basic_package_version_file(winnow-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ../cmake/winnow-config.cmake ../cmake/engine-dependencies.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/winnow-config-version.cmake DESTINATION ${cmake_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The winnow project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Search engine for vectors, full text, filters and aggregates")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL program service library)
set(CPACK_COMPONENT_PROGRAM_GROUP server)
set(CPACK_COMPONENT_SERVICE_GROUP server)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME winnow)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION database)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "Valkey, MySQL and PostgreSQL clients connect to it unchanged.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, init-system-helpers")
set(CPACK_DEBIAN_SERVER_PACKAGE_SUGGESTS dataset-fashion-mnist)
foreach(name conffiles postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${name})
endforeach()

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libwinnow-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The headers, static library and CMake package for embedding it.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "pkgconf, libfmt-dev, libexpected-dev, libsimdjson-dev, \
libre2-dev, libicu-dev, libstemmer-dev, liburing-dev")
include(CPack)
