find_package(TBB REQUIRED)

# Each of these is written once for both devices. With CUDA, nvcc compiles it.
set(portable_sources
    codec/huffman_decoder.cpp
    codec/jpeg_decoder.cpp
    codec/jpeg_encoder.cpp
    conduction/enthalpy_steps.cpp
    conduction/explicit_steps.cpp
    conduction/implicit_steps.cpp
    conduction/multigrid.cpp
    conduction/network.cpp
    conduction/newton.cpp
    conduction/newton_steps.cpp
    conduction/pairing.cpp
    conduction/simulation.cpp
    conduction/solver.cpp
    device/device.cpp
    device/memory.cpp
    device/prefix_sum.cpp
    device/stream.cpp
    filters/alpha.cpp
    filters/bilateral.cpp
    filters/blur.cpp
    filters/colour.cpp
    filters/combine.cpp
    filters/flat_field.cpp
    filters/geometry.cpp
    filters/levels.cpp
    filters/median.cpp
    filters/morphology.cpp
    filters/no_data.cpp
    filters/resize.cpp
    filters/stencil.cpp
    filters/tone.cpp
    filters/transfer.cpp
    objects/label.cpp
    objects/measure.cpp
    objects/watershed.cpp)

add_library(gridkiln_kernels STATIC
    ${portable_sources}
    codec/png_rows.cpp
    codec/run_deflate.cpp
    conduction/alike_runs.cpp
    conduction/beam.cpp
    conduction/blocking.cpp
    conduction/body.cpp
    conduction/cell_map.cpp
    conduction/curve.cpp
    conduction/cutout.cpp
    conduction/dense_inverse.cpp
    conduction/divided_sums.cpp
    conduction/floating.cpp
    conduction/grouping.cpp
    conduction/inspection.cpp
    conduction/law.cpp
    conduction/measures.cpp
    conduction/painter.cpp
    conduction/probe.cpp
    conduction/resident_body.cpp
    conduction/round.cpp
    conduction/stability.cpp
    conduction/tr_bdf2.cpp
    device/parallel.cpp
    device/thread_pool.cpp
    filters/colormap.cpp
    filters/colour_scale.cpp
    filters/cpu_disk.cpp
    filters/cpu_median.cpp
    filters/placement.cpp
    filters/workspace.cpp
    heat/columns.cpp
    heat/cpu_plane.cpp
    heat/cpu_volume.cpp
    heat/simulation.cpp
    heat/tiling.cpp)
target_link_libraries(gridkiln_kernels PRIVATE TBB::tbb)

if(has_cuda)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CUDA)
  target_sources(gridkiln_kernels PRIVATE heat/gpu_plane.cu heat/gpu_volume.cu)
  target_compile_definitions(gridkiln_kernels PRIVATE GRIDKILN_CUDA)
endif()

if(has_cuda)
  find_path(NVJPEG_INCLUDE_DIR nvjpeg.h PATHS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH)
endif()
if(NVJPEG_INCLUDE_DIR)
  target_sources(gridkiln_kernels PRIVATE codec/gpu_jpeg.cu)
  # It has no kernels, and nvcc 13.0 crashes on it.
  set_source_files_properties(codec/gpu_jpeg.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-idirafter${NVJPEG_INCLUDE_DIR}")
  target_link_libraries(gridkiln_kernels PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(gridkiln_kernels PRIVATE codec/no_gpu_jpeg.cpp)
endif()
