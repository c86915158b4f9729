#pragma once

// From sm_90 on, a kernel can start while the one before it in the stream still runs. That hides its launch,
// which counts when a pass takes microseconds.
#include "kernels/device/cuda_check.cuh"

namespace gridkiln::heat {

/// Lets a kernel that is launched early start before this one ends.
__device__ __forceinline__ void allow_early_launch() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Such a kernel calls this before it touches what the kernel before it reads or writes.
__device__ __forceinline__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// Asks about the code and not the card, since a new card may run code in which the wait is empty.
template <class Kernel>
bool can_launch_early(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "inspecting a kernel");
  return attributes.ptxVersion >= 90;
}

/// The blocks of a cooperative launch all run at once, and may wait for each other.
enum class Start : std::uint8_t { ordinary, early, cooperative };

template <class Kernel, class... Arguments>
void launch_as(Start start, Kernel* kernel, dim3 blocks, dim3 threads, std::size_t shared_bytes,
               cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute attribute{};
  if (start == Start::early) {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  } else {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  }
  const cudaLaunchConfig_t config{blocks, threads,    shared_bytes,
                                  stream, &attribute, start == Start::ordinary ? 0U : 1U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace gridkiln::heat
