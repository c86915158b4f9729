#pragma once

#include "kernels/filters/image.hpp"

namespace gridkiln::filters {

/// The CPU can still do it, with the same bits.
struct TooLargeForTextures : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One thread's share of a device: a stream, and memory that is reused from image to image. It must outlive
/// the planes and buffers that it gives out.
class Workspace {
 public:
  /// `guard` is asked before each allocation on the host.
  explicit Workspace(Device device, const MemoryPool::Guard& guard = nullptr)
      : stream_(device),
        gpu_(Place::gpu, nullptr),
        pinned_(Place::pinned, guard),
        host_(Place::host, guard) {}
  ~Workspace();

  [[nodiscard]] const Stream& stream() const { return stream_; }

  /// Uninitialised, on the device.
  template <class T = std::byte>
  Buffer<T> allocate(std::size_t count) {
    return {stream_, count, (stream_.is_gpu() ? gpu_ : host_).borrow(count * sizeof(T))};
  }
  /// For reading only. A batch needs the same few again and again, so small ones stay on a GPU.
  template <class T>
  Buffer<T> table(const std::vector<T>& values) {
    return {stream_, values.size(), table_of(std::as_bytes(std::span(values)))};
  }
  /// Host memory that the device copies at full speed. Wait for the stream before letting go of it.
  Buffer<std::byte> allocate_host(std::size_t bytes);
  Plane new_plane(ImageSize size) { return new_pixels({.size = size, .type = SampleType::float32}); }

  /// The type must be a kernel type. `pixels` must stay as they are until the stream has been waited for.
  Image upload(const PixelFormat& format, const void* pixels);
  /// For memory from `allocate`, which must not change afterwards. It is read in place where a texture can.
  Image adopt(const PixelFormat& format, const Buffer<std::byte>& pixels);

  /// Waits for all queued work, and frees memory that recent images had no use for.
  void settle();

 private:
  struct Table {
    std::vector<std::byte> bytes;
    std::shared_ptr<Memory> memory;
  };

  std::shared_ptr<Memory> table_of(std::span<const std::byte> bytes);
  [[nodiscard]] bool fits_a_texture(const PixelFormat& format) const;
  Plane new_pixels(const PixelFormat& format);

  Stream stream_;
  MemoryPool gpu_;
  MemoryPool pinned_;
  MemoryPool host_;
  std::list<Table> tables_;  // the last used first
};

}  // namespace gridkiln::filters
