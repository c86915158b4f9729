#pragma once

#include "runner/job/run_context.hpp"

namespace gridkiln {

struct DeviceUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_device_request(const std::string& text);

/// Opens the GPU if one is to be used, and logs the choice. A choice that cannot fail is put off until the
/// result is first called, which any thread may do.
std::function<const ChosenDevice&()> choose_device(const std::string& request);

}  // namespace gridkiln
