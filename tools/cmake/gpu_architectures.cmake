# Chooses CMAKE_CUDA_ARCHITECTURES, once for a build folder, unless the user has.
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  return()
endif()

block()
  set(architectures "")
  if(GRIDKILN_ALL_GPUS)
    # Code runs on the later cards of its major version too, and the driver compiles sm_90's PTX for the rest.
    set(architectures 75-real 80-real 90 100-real 120-real)
  else()
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    RESULT_VARIABLE status OUTPUT_VARIABLE cards ERROR_QUIET)
    if(status EQUAL 0)
      string(REPLACE "." "" cards "${cards}")
      string(REGEX MATCHALL "[0-9]+" architectures "${cards}")
      list(REMOVE_DUPLICATES architectures)
    endif()
  endif()

  # A card may be too old or too new for the compiler.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(JOIN known "|" known)
  list(FILTER architectures INCLUDE REGEX "^(${known})(-|$)")
  if(NOT architectures)
    # This may be a login node. PTX alone is the quickest to build, and any card's driver can compile it.
    set(architectures 75-virtual)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
endblock()
