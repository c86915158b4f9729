find_package(doctest REQUIRED)
find_package(JPEG REQUIRED)
set(GRIDKILN_PYTHON python3 CACHE STRING "A Python with pytest and the outside readers")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(gridkiln_tests support/jpegs.cpp support/main.cpp support/sandbox.cpp ${sources})
# Most of a small file's compile time goes on headers. The kernels' tests use the same names, and stay apart.
list(FILTER sources INCLUDE REGEX "/tests/runner/")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP runner)
set_target_properties(gridkiln_tests PROPERTIES UNITY_BUILD ${GRIDKILN_UNITY} UNITY_BUILD_MODE GROUP)
target_link_libraries(gridkiln_tests PRIVATE gridkiln_cli doctest::doctest JPEG::JPEG)
target_compile_options(gridkiln_tests PRIVATE $<$<CONFIG:Release>:-O1>)
add_subdirectory(fuzz)

foreach(preloaded faults nfs bad_codec)
  add_library(gridkiln_${preloaded} MODULE support/${preloaded}.cpp)
  target_link_libraries(gridkiln_${preloaded} PRIVATE ${CMAKE_DL_LIBS})
endforeach()

add_test(NAME cpu COMMAND gridkiln_tests --test-suite-exclude=gpu)
add_test(NAME gpu COMMAND gridkiln_tests --test-suite=gpu)
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -D root=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/tools/cmake/check_layers.cmake)

# These drive the program from outside, and read what it writes with other people's readers.
file(GLOB scripts CONFIGURE_DEPENDS python/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME ${name} COMMAND ${GRIDKILN_PYTHON} -m pytest -q -rs -p no:cacheprovider ${script})
  # A file in which no test could run is reported as skipped.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "GRIDKILN=$<TARGET_FILE:gridkiln>" TIMEOUT 900
                                          SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
