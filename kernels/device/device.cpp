#include "kernels/device/device.hpp"

#include <cstdint>

#ifdef __CUDACC__
#include "kernels/device/cuda_check.cuh"
#endif

namespace gridkiln {
#ifdef __CUDACC__
namespace {

__global__ void do_nothing() {}

std::string explain_absence(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return "the NVIDIA driver supports CUDA " + std::to_string(driver / 1000) +
           ", but this build needs CUDA " + std::to_string(CUDART_VERSION / 1000);
  }
  return cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
}

}  // namespace

GpuSurvey survey_gpus() {
  GpuSurvey survey;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < count; ++index) {
    cudaDeviceProp card{};
    status = cudaGetDeviceProperties(&card, index);
    if (status == cudaSuccess)
      survey.gpus.push_back({card.name, card.totalGlobalMem, card.major, card.minor});
  }
  if (survey.gpus.empty()) survey.why_none = explain_absence(status);
  return survey;
}

void open_gpu(Device device) {
  check(cudaSetDevice(device.gpu), "opening the GPU");
  // Or the pool of small allocations would go back to the driver at every wait.
  std::uint64_t kept = 128 << 20;
  if (cudaMemPool_t pool = nullptr; cudaDeviceGetDefaultMemPool(&pool, device.gpu) == cudaSuccess)
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  cudaGetLastError();
  do_nothing<<<1, 1>>>();
  check_launch("starting a first kernel");
  check(cudaDeviceSynchronize(), "running a first kernel");
}

std::size_t free_gpu_memory(Device device) {
  check(cudaSetDevice(device.gpu), "opening the GPU");
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&available, &total), "reading the free memory");
  return available;
}
#else
GpuSurvey survey_gpus() { return {{}, "this program was built without CUDA"}; }
void open_gpu(Device /*device*/) { throw DeviceError(survey_gpus().why_none); }
std::size_t free_gpu_memory(Device /*device*/) { return 0; }
#endif
}  // namespace gridkiln
