#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace gridkiln {

/// Where work runs: the CPU, or one GPU by its CUDA index.
struct Device {
  int gpu = -1;
  [[nodiscard]] bool is_gpu() const { return gpu >= 0; }
};

/// The GPU or its driver reported a fault.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Work does not fit. `memory` is "GPU" or "host".
struct OutOfMemory : std::runtime_error {
  OutOfMemory(const std::string& memory, std::size_t needed, std::size_t available)
      : std::runtime_error("not enough " + memory + " memory: " + std::to_string(needed) + " bytes needed, " +
                           std::to_string(available) + " bytes free") {}
};

struct GpuInfo {
  std::string name;
  std::size_t memory = 0;
  int major = 0;
  int minor = 0;
};

struct GpuSurvey {
  std::vector<GpuInfo> gpus;
  std::string why_none;
};

/// Lists the GPUs without opening them. Works without a driver.
GpuSurvey survey_gpus();

/// Creates the context and checks that this build has code for the card. Throws DeviceError.
void open_gpu(Device device);

std::size_t free_gpu_memory(Device device);

}  // namespace gridkiln
