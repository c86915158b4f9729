#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "kernels/device/device.hpp"

namespace gridkiln {

/// Lets fewer threads work at once when the images are large. Thread-safe.
class MemoryGate {
 public:
  MemoryGate(Device device, int threads);

  /// Waits until `bytes` are free, and holds them until the result is destroyed.
  /// Throws OutOfMemory if they never can be. Gives null for what is within the share.
  std::shared_ptr<void> enter(std::uint64_t bytes);

  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] bool is_shared() const { return share_ < total_ / 2; }
  [[nodiscard]] OutOfMemory refusal(std::uint64_t bytes) const { return {scarcer_, bytes, total_}; }

  /// What a thread may keep between files.
  [[nodiscard]] std::uint64_t share() const { return share_; }
  /// The same of a GPU's own memory, which may be far more.
  [[nodiscard]] std::uint64_t gpu_share() const { return gpu_share_; }

 private:
  const char* scarcer_ = "host";
  std::uint64_t total_;
  std::uint64_t share_;
  std::uint64_t gpu_share_ = 0;
  std::uint64_t taken_ = 0;
  std::mutex mutex_;
  std::condition_variable released_;
};

}  // namespace gridkiln
