#pragma once

#include <memory>

#include "kernels/device/device.hpp"

struct CUstream_st;

namespace gridkiln {

/// Work on one device, which runs in the order given: at once on the CPU, and later on a GPU. Making one
/// selects its GPU for the calling thread, and only a thread that has done so may use it, one at a time.
class Stream {
 public:
  /// Throws DeviceError.
  explicit Stream(Device device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  [[nodiscard]] bool is_gpu() const { return handle_ != nullptr; }
  /// For launches, and CUDA's libraries.
  operator CUstream_st*() const { return handle_.get(); }
  void wait() const;

  /// Between the device and the host, in either direction; lengths are in bytes. Wait before reading a copy
  /// on the host, or changing a source there that is pinned.
  void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                 int rows) const;
  void copy(void* to, const void* from, std::size_t bytes) const { copy_rows(to, 0, from, 0, bytes, 1); }
  /// Copies to the host's ordinary memory, and waits.
  void read_back(void* to, const void* from, std::size_t bytes) const;
  void clear(void* memory, std::size_t bytes) const;

  /// In texels; all 0 on the CPU.
  struct TextureLimits {
    std::size_t length = 0;  // of a single row
    int width = 0;
    int height = 0;
    int pitch_alignment = 0;  // bytes
  };
  [[nodiscard]] const TextureLimits& texture_limits() const { return limits_; }

 private:
  friend class Memory;
  std::shared_ptr<CUstream_st> handle_;
  TextureLimits limits_;
};

}  // namespace gridkiln
