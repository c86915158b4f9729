#pragma once

#include <functional>
#include <span>

#include "kernels/device/device.hpp"
#include "kernels/filters/image.hpp"

namespace gridkiln::filters {

/// The CPU can still do it, with the same bits.
struct TooLargeForTextures : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Values in the memory of a workspace's device.
template <class T>
struct Table {
  std::shared_ptr<void> owner;
  T* values = nullptr;
};

/// One thread's share of a device: a queue of work, and memory that is reused from image to image.
/// It must outlive the planes and tables that it gives out.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// The CUDA stream, or null on the CPU.
  [[nodiscard]] virtual void* stream() const = 0;

  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual Plane new_plane(GridSize size) = 0;

  /// Host memory that the device copies from and to at full speed. Fetch from the device, or settle,
  /// before letting go of it.
  virtual std::shared_ptr<void> allocate_host(std::size_t bytes) = 0;

  /// Splits interleaved pixels, whose type must be a kernel type, into planes.
  virtual std::vector<Plane> upload(const PixelFormat& format, const void* pixels) = 0;

  /// The same for memory from `allocate`, which the planes may keep and read in place.
  virtual std::vector<Plane> adopt(const PixelFormat& format, const std::shared_ptr<void>& pixels) {
    return upload(format, pixels.get());
  }

  /// `copy_in` is for ordinary host memory, which is free on return. `copy_out` waits for all queued work.
  virtual void copy_in(void* to, const void* from, std::size_t bytes) = 0;
  virtual void copy_out(void* to, const void* from, std::size_t bytes) = 0;

  /// Waits for all queued work, and frees memory that recent images had no use for.
  virtual void settle() = 0;

  template <class T>
  Table<T> table(const std::vector<T>& values) {
    std::shared_ptr<void> memory = allocate(values.size() * sizeof(T));
    copy_in(memory.get(), values.data(), values.size() * sizeof(T));
    return {memory, static_cast<T*>(memory.get())};
  }
};

/// Asked before each allocation on the host; throws to refuse it.
using HostMemoryGuard = std::function<void(std::size_t bytes)>;

std::unique_ptr<Workspace> make_workspace(Device device, const HostMemoryGuard& guard = nullptr);
std::unique_ptr<Workspace> make_gpu_workspace(Device device, const HostMemoryGuard& guard);

}  // namespace gridkiln::filters
