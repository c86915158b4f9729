#pragma once

// Runs a function object for each index, on either device. With CUDA, only nvcc may compile what includes
// this.
#include <optional>

#include "kernels/device/device.hpp"
#include "kernels/device/parallel.hpp"
#include "kernels/math/portable.hpp"

#ifdef __CUDACC__
#include "kernels/device/owners.cuh"
#endif

namespace gridkiln {

constexpr int kBlockThreads = 256;

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(kBlockThreads) for_each_kernel(int count, Body body) {
  const int index = blockIdx.x * kBlockThreads + threadIdx.x;
  if (index < count) body(index);
}
#endif

template <class Body>
GK_VECTORISED void for_each_of_range(int begin, int end, const Body body) {
  GK_INDEPENDENT_ITERATIONS
  for (int index = begin; index < end; ++index) body(index);
}

/// Work runs in the order given. Use it from the thread that made it.
class Queue {
 public:
  explicit Queue(Device device) : device_(device) {
#ifdef __CUDACC__
    if (!is_gpu()) return;
    stream_.emplace(device);
    most_texels_ = device_attribute(device, cudaDevAttrMaxTexture1DLinearWidth);
#endif
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  [[nodiscard]] bool is_gpu() const { return device_.is_gpu(); }

  void wait() const {
#ifdef __CUDACC__
    if (is_gpu()) stream().wait();
#endif
  }

  /// No call of `body(index)` may read what another writes.
  template <class Body>
  void for_each(int count, const Body& body) const {
    if (count == 0) return;
#ifdef __CUDACC__
    if (is_gpu()) {
      for_each_kernel<<<divide_up(count, kBlockThreads), kBlockThreads, 0, stream()>>>(count, body);
      return check_launch("launching a kernel");
    }
#endif
    constexpr int kGrain = 1 << 13;
    parallel_ranges(count, kGrain, [&](std::int64_t begin, std::int64_t end) {
      for_each_of_range(static_cast<int>(begin), static_cast<int>(end), body);
    });
  }

#ifdef __CUDACC__
  [[nodiscard]] const Stream& stream() const { return *stream_; }
  [[nodiscard]] std::size_t most_texels() const { return most_texels_; }
#endif

 private:
  Device device_;
#ifdef __CUDACC__
  std::optional<Stream> stream_;
  std::size_t most_texels_ = 0;
#endif
};

/// Queues the same launches again and again. A GPU takes them as one graph, which starts them far sooner.
class Replay {
 public:
  /// Call when the launches or their arguments change.
  void forget() { *this = {}; }

  template <class Launch>
  void run([[maybe_unused]] const Queue& queue, Launch launch) {
#ifdef __CUDACC__
    if (queue.is_gpu()) {
      if (!graph_) capture(queue.stream(), launch);
      return check(cudaGraphLaunch(graph_.get(), queue.stream()), "launching a graph");
    }
#endif
    launch();
  }

#ifdef __CUDACC__
 private:
  template <class Launch>
  void capture(cudaStream_t stream, Launch launch) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "recording a graph");
    launch();
    cudaGraph_t recorded = nullptr;
    check(cudaStreamEndCapture(stream, &recorded), "recording a graph");
    cudaGraphExec_t ready = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&ready, recorded);
    cudaGraphDestroy(recorded);
    check(status, "preparing a graph");
    graph_.reset(ready);
  }

  struct Destroy {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };
  std::unique_ptr<CUgraphExec_st, Destroy> graph_;
#endif
};

}  // namespace gridkiln
