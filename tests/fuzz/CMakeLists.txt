option(GRIDKILN_FUZZ "Build gridkiln_fuzzer; needs Clang" OFF)

set(targets checkpoint_target.cpp codec_targets.cpp job_file_target.cpp manifest_target.cpp sample_jobs.cpp targets.cpp)
target_sources(gridkiln_tests PRIVATE ${targets})

if(NOT GRIDKILN_FUZZ)
  add_library(gridkiln_fuzzer OBJECT fuzzer.cpp) # so that it keeps compiling
  target_link_libraries(gridkiln_fuzzer PRIVATE gridkiln_base)
  return()
endif()

# The layers that read the targets' inputs are instrumented for it.
set(checks -fno-sanitize-recover=all -O1 -gline-tables-only)
foreach(layer kernels base formats config store job simulation heat conduction image)
  target_compile_options(gridkiln_${layer} PRIVATE -fsanitize=fuzzer-no-link,address,undefined ${checks})
  target_compile_definitions(gridkiln_${layer} PRIVATE _GLIBCXX_ASSERTIONS GK_CHECKS_ADDRESSES)
endforeach()

add_executable(gridkiln_fuzzer fuzzer.cpp ${targets} ../support/jpegs.cpp)
target_compile_options(gridkiln_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined ${checks})
target_link_options(gridkiln_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(gridkiln_fuzzer PRIVATE gridkiln_engine JPEG::JPEG)
