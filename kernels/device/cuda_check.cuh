#pragma once

#include <cuda_runtime.h>

#include <string>

#include "kernels/device/device.hpp"

namespace gridkiln {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch check on this thread would report it again
  throw DeviceError(std::string("GPU error while ") + doing + ": " + cudaGetErrorString(status));
}

inline void check_launch(const char* doing) { check(cudaGetLastError(), doing); }

inline int device_attribute(Device device, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device.gpu), "reading the GPU's properties");
  return value;
}

}  // namespace gridkiln
