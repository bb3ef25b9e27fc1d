# What a program that embeds winnow links. It is installed with the CMake package.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(simdjson REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(WINNOW_RE2 REQUIRED QUIET IMPORTED_TARGET re2)
pkg_check_modules(WINNOW_ICU REQUIRED QUIET IMPORTED_TARGET icu-uc icu-i18n)
pkg_check_modules(WINNOW_URING REQUIRED QUIET IMPORTED_TARGET liburing)
