find_package(CLI11 REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(nlohmann_json REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
find_package(OpenImageIO REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_library(WEBP_DEMUX_LIBRARY webpdemux REQUIRED)
find_library(WEBP_MUX_LIBRARY webpmux REQUIRED)

# Debian's OpenImageIO names OpenCV's header folder without depending on its package.
get_target_property(folders OpenImageIO::OpenImageIO INTERFACE_INCLUDE_DIRECTORIES)
list(FILTER folders EXCLUDE REGEX "opencv")
set_target_properties(OpenImageIO::OpenImageIO PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
add_library(gridkiln_runner STATIC ${sources})
compile_by_folder(gridkiln_runner ${sources})
target_link_libraries(gridkiln_runner
    PUBLIC gridkiln_kernels Threads::Threads
    PRIVATE CLI11::CLI11 hdf5::hdf5 hdf5::hdf5_hl nlohmann_json::nlohmann_json OpenEXR::OpenEXR
            OpenImageIO::OpenImageIO OpenSSL::Crypto spdlog::spdlog TIFF::TIFF ZLIB::ZLIB
            ${WEBP_LIBRARY} ${WEBP_DEMUX_LIBRARY} ${WEBP_MUX_LIBRARY}
            $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
# The loops that gain from -O3 are in kernels/; here it only lengthens the build.
target_compile_options(gridkiln_runner PRIVATE $<$<CONFIG:Release>:-O2>)

add_executable(gridkiln cli/main.cpp)
target_link_libraries(gridkiln PRIVATE gridkiln_runner)
if(GRIDKILN_SANITIZE STREQUAL "thread")
  target_sources(gridkiln PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/plain_threads.cpp)
endif()
