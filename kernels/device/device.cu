#include "kernels/device/cuda_check.cuh"
#include "kernels/device/device.hpp"

namespace gridkiln {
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

}  // namespace gridkiln
