#pragma once

// Move-only owners of CUDA resources. Kernels get views instead: pointers and texture handles.
#include <memory>
#include <span>
#include <utility>

#include "kernels/device/cuda_check.cuh"

namespace gridkiln {

/// A queue of GPU work. Making one also selects its GPU for the calling thread.
class Stream {
 public:
  explicit Stream(Device device) {
    check(cudaSetDevice(device.gpu), "opening the GPU");
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
  }
  operator cudaStream_t() const { return stream_.get(); }
  void wait() const { check(cudaStreamSynchronize(*this), "running kernels"); }

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  };
  std::unique_ptr<CUstream_st, Destroy> stream_;
};

/// Uninitialised GPU memory. Throws OutOfMemory.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(std::size_t count) : count_(count) {
    T* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes());
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      std::size_t available = 0;
      std::size_t total = 0;
      cudaMemGetInfo(&available, &total);
      throw OutOfMemory("GPU", bytes(), available);
    }
    check(status, "allocating memory");
    memory_.reset(memory);
  }

  T* data() const { return memory_.get(); }
  std::size_t size() const { return count_; }
  std::size_t bytes() const { return count_ * sizeof(T); }

  /// Makes room for `count` elements; growing discards the contents.
  void reserve(std::size_t count) {
    if (count <= count_) return;
    *this = {};
    *this = DeviceArray(count);
  }

  /// Copies `values` to the start. They must be in ordinary memory, which is free for reuse on return.
  void assign(std::span<const T> values, cudaStream_t stream) {
    if (values.empty()) return;
    reserve(values.size());
    check(cudaMemcpyAsync(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice, stream),
          "copying to the GPU");
  }

  void clear(cudaStream_t stream) { check(cudaMemsetAsync(data(), 0, bytes(), stream), "clearing memory"); }

 private:
  struct Free {
    void operator()(T* memory) const { cudaFree(memory); }
  };
  std::unique_ptr<T, Free> memory_;
  std::size_t count_ = 0;
};

/// A texture object over memory owned elsewhere. It is point-sampled and unconverted, so it keeps every bit.
class Texture {
 public:
  /// A row of `count` texels; fetches beyond it give zero.
  template <class Texel>
  static Texture linear(const void* memory, std::size_t count) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {const_cast<void*>(memory), cudaCreateChannelDesc<Texel>(), count * sizeof(Texel)};
    return Texture(resource);
  }

  /// `height` rows of `width` texels, `pitch` bytes apart; fetches beyond it give the nearest texel.
  template <class Texel>
  static Texture pitched(const void* memory, std::size_t width, std::size_t height, std::size_t pitch) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {const_cast<void*>(memory), cudaCreateChannelDesc<Texel>(), width, height, pitch};
    return Texture(resource);
  }

  Texture(Texture&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Texture& operator=(Texture&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Texture() {
    if (handle_ != 0) cudaDestroyTextureObject(handle_);
  }

  cudaTextureObject_t handle() const { return handle_; }

 private:
  explicit Texture(const cudaResourceDesc& resource) {
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    check(cudaCreateTextureObject(&handle_, &resource, &sampling, nullptr), "creating a texture");
  }
  cudaTextureObject_t handle_ = 0;
};

}  // namespace gridkiln
