#pragma once

// From sm_90 on, a kernel can start while the one before it in the stream still runs. That hides its launch,
// which counts when a pass takes microseconds.
#include "kernels/device/cuda_check.cuh"

namespace gridkiln::heat {

/// Lets a kernel from `launch_early` start before this one ends.
__device__ __forceinline__ void allow_early_launch() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// A kernel from `launch_early` calls this before it touches what the kernel before it reads or writes.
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

/// An ordinary launch unless `early`.
template <class Kernel, class... Arguments>
void launch_early(bool early, Kernel* kernel, dim3 blocks, dim3 threads, cudaStream_t stream,
                  Arguments... arguments) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, 0, stream, &attribute, early ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace gridkiln::heat
