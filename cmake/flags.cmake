add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor -Wimplicit-fallthrough
  # Distances have the same bits on every processor only if the compiler fuses nothing by itself.
  -ffp-contract=off
  # These change no result, and let loops with roots, comparisons and marked sums vectorise.
  -fno-math-errno -fno-trapping-math -fopenmp-simd)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It fires falsely inside std::string.
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND WINNOW_JOIN)
  add_compile_options(-Wno-subobject-linkage)  # It takes the included sources for headers.
endif()

if(WINNOW_SANITIZE MATCHES "fuzzer")
  add_compile_options(-w)  # g++ gives the warnings.
endif()

if(WINNOW_WERROR)
  add_compile_options(-Werror)
endif()

if(WINNOW_SANITIZE)
  add_compile_options(-fsanitize=${WINNOW_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # That check opens a pipe, so it fails falsely in the test that runs out of descriptors.
  add_compile_options(-fno-sanitize=vptr)
  add_link_options(-fsanitize=${WINNOW_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
