cmake_minimum_required(VERSION 3.25)

file(STRINGS runner/base/version.hpp version_line REGEX "kVersion")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(gridkiln VERSION ${version} LANGUAGES C CXX)

option(GRIDKILN_CUDA "Build the GPU paths if nvcc is found" ON)
option(GRIDKILN_TESTS "Build the tests and benchmarks" ON)
option(GRIDKILN_WERROR "Treat compiler warnings as errors" OFF)
option(GRIDKILN_ALL_GPUS "Compile for every kind of GPU, as for a release, and not just this machine's" ON)
option(GRIDKILN_INSTALL_LIBRARIES "Install private copies of the libraries with the program" OFF)
option(GRIDKILN_UNITY "Compile each layer as one unit: a first build is quicker, and a rebuild slower" ON)
set(GRIDKILN_SANITIZE "" CACHE STRING "address or thread; tools/sanitize sets it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Private copies of the libraries come first, and then the places that they were linked from. Left to rewrite
# the path on installing, CMake would pad it with an empty entry, which means the working directory.
set(private_libraries lib/gridkiln)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${private_libraries}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# The older kind of search path also serves the libraries' own needs.
add_link_options(LINKER:--disable-new-dtags)

set(has_cuda OFF)
if(GRIDKILN_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    include(tools/cmake/gpu_architectures.cmake)
    enable_language(CUDA)
    set(has_cuda ON)
  endif()
endif()
message(STATUS "gridkiln: GPU paths ${has_cuda}")

# The same bits everywhere need every multiply and add rounded as written. The other two options change no
# value; they let loops with square roots and comparisons vectorise.
set(host_options -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow)
set(cuda_options -fmad=false)
if(GRIDKILN_WERROR)
  list(APPEND host_options -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()
list(JOIN host_options "," joined_host_options)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_options}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options};-Xcompiler=${joined_host_options}>")
include_directories(${PROJECT_SOURCE_DIR})
if(GRIDKILN_SANITIZE)
  include(tools/cmake/sanitizers.cmake)
endif()

add_subdirectory(kernels)
add_subdirectory(runner)
include(tools/cmake/install.cmake)

if(GRIDKILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/benchmarks)
endif()
