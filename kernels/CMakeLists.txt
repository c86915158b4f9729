find_package(TBB REQUIRED)

# Each of these holds a filter family's arithmetic once. With CUDA, nvcc compiles it for both devices.
set(portable_sources
    filters/alpha.cpp
    filters/blur.cpp
    filters/colour.cpp
    filters/levels.cpp
    filters/stencil.cpp
    filters/transfer.cpp)

add_library(gridkiln_kernels STATIC
    ${portable_sources}
    device/parallel.cpp
    filters/colormap.cpp
    filters/cpu_workspace.cpp
    heat/cpu_backend.cpp
    heat/simulation.cpp
    heat/tiling.cpp)
target_link_libraries(gridkiln_kernels PRIVATE TBB::tbb)

if(has_cuda)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA)
  target_sources(gridkiln_kernels PRIVATE device/device.cu filters/gpu_workspace.cu heat/gpu_backend.cu)
  target_compile_definitions(gridkiln_kernels PRIVATE GRIDKILN_CUDA)
else()
  target_sources(gridkiln_kernels PRIVATE device/no_gpu.cpp)
endif()
