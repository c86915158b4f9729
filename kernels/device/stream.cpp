#include "kernels/device/stream.hpp"

#include <cstring>

#include "kernels/device/memory.hpp"
#include "kernels/device/parallel.hpp"

#ifdef __CUDACC__
#include "kernels/device/cuda_check.cuh"
#endif

namespace gridkiln {

Stream::Stream(Device device) {
  if (!device.is_gpu()) return;
#ifdef __CUDACC__
  check(cudaSetDevice(device.gpu), "opening the GPU");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  handle_.reset(stream, cudaStreamDestroy);
  limits_ = {0, device_attribute(device, cudaDevAttrMaxTexture2DLinearWidth),
             device_attribute(device, cudaDevAttrMaxTexture2DLinearHeight),
             device_attribute(device, cudaDevAttrTexturePitchAlignment)};
  const cudaChannelFormatDesc widest = cudaCreateChannelDesc<uint4>();
  check(cudaDeviceGetTexture1DLinearMaxWidth(&limits_.length, &widest, device.gpu),
        "reading the texture limit");
#else
  throw DeviceError(survey_gpus().why_none);
#endif
}

void Stream::wait() const {
#ifdef __CUDACC__
  if (is_gpu()) check(cudaStreamSynchronize(*this), "running kernels");
#endif
}

void Stream::copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                       std::size_t width, int rows) const {
  if (width == 0) return;
#ifdef __CUDACC__
  if (is_gpu()) {
    return check(
        rows == 1 ? cudaMemcpyAsync(to, from, width, cudaMemcpyDefault, *this)
                  : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, cudaMemcpyDefault, *this),
        "copying memory");
  }
#endif
  for_each_row(rows, static_cast<std::int64_t>(1 + width / sizeof(float)), [&](int row) {
    std::memcpy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
                width);
  });
}

void Stream::read_back(void* to, const void* from, std::size_t bytes) const {
  // The driver has few pinned buffers of its own, and keeps one while the stream's earlier work runs.
  constexpr std::size_t kStagedBytes = 512 << 10;
  if (!is_gpu() || bytes == 0 || bytes > kStagedBytes) {
    copy(to, from, bytes);
    return wait();
  }
  // Never freed, since a pool's threads may end after CUDA has shut down.
  thread_local const Memory& staging = *new Memory(Place::pinned, kStagedBytes);
  copy(staging.data(), from, bytes);
  wait();
  std::memcpy(to, staging.data(), bytes);
}

void Stream::clear(void* memory, std::size_t bytes) const {
#ifdef __CUDACC__
  if (is_gpu()) return check(cudaMemsetAsync(memory, 0, bytes, *this), "clearing memory");
#endif
  parallel_ranges(static_cast<std::int64_t>(bytes), 1 << 19, [&](std::size_t begin, std::size_t end) {
    std::memset(static_cast<char*>(memory) + begin, 0, end - begin);
  });
}

}  // namespace gridkiln
