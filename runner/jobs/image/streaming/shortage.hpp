#pragma once

#include "kernels/device/device.hpp"

namespace gridkiln {

/// Says what the memory was for. It stays an OutOfMemory, so that a batch tries the file again by itself.
class Shortage final : public OutOfMemory {
 public:
  Shortage(const OutOfMemory& error, const std::string& purpose)
      : OutOfMemory(error), explained_(error.what() + (", for " + purpose)) {}
  [[nodiscard]] const char* what() const noexcept override { return explained_.what(); }

 private:
  std::runtime_error explained_;
};

}  // namespace gridkiln
