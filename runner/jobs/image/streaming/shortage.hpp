#pragma once

#include "kernels/device/device.hpp"
#include "runner/base/system/resources.hpp"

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

/// Throws a Shortage, which also advises a cap.
inline void require_memory_for(const std::string& purpose, std::size_t bytes) {
  try {
    require_host_memory(bytes);
  } catch (const OutOfMemory& error) {
    throw Shortage(error, purpose + advice_on_cap(bytes));
  }
}

}  // namespace gridkiln
