#pragma once

#include "kernels/device/device.hpp"

namespace gridkiln {

struct DeviceUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ChosenDevice {
  Device device;
  std::string gpu_name;
};

bool is_device_request(const std::string& text);

/// Opens the GPU if one is to be used, and logs the choice.
ChosenDevice choose_device(const std::string& request);

}  // namespace gridkiln
