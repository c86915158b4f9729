#pragma once

// Runs a function object for each index, on either device. With CUDA, only nvcc may compile a call.
#include "kernels/device/parallel.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/math/portable.hpp"

#ifdef __CUDACC__
#include "kernels/device/cuda_check.cuh"
#endif

struct CUgraphExec_st;

namespace gridkiln {

constexpr int kBlockThreads = 256;

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(kBlockThreads) for_each_kernel(int count, Body body) {
  const int index = blockIdx.x * kBlockThreads + threadIdx.x;
  if (index < count) body(index);
}
#endif

/// A body may have `for_each_run(begin, end, visit)`, which cuts a range into runs and calls `visit(body,
/// begin, end)` for each, with a simpler body that does the same there. That lets a CPU vectorise most of a
/// branchy one.
template <class Body, class Visit>
void visit_runs(const Body& body, int begin, int end, Visit visit) {
  if constexpr (requires { &Body::template for_each_run<Visit>; }) {
    body.for_each_run(begin, end, visit);
  } else {
    visit(body, begin, end);
  }
}

template <class Body>
GK_VECTORISED void for_each_of_range(int begin, int end, const Body body) {
  visit_runs(body, begin, end, [](const auto own, int first, int last) {
    GK_INDEPENDENT_ITERATIONS
    for (int index = first; index < last; ++index) own(index);
  });
}

/// No call of `body(index)` may read what another writes.
template <class Body, bool Vectorises = true>
void for_each([[maybe_unused]] const Stream& stream, int count, const Body& body) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    for_each_kernel<<<divide_up(count, kBlockThreads), kBlockThreads, 0, stream>>>(count, body);
    return check_launch("launching a kernel");
  }
#endif
  parallel_ranges(count, Vectorises ? 1 << 13 : 1 << 11, [&](int begin, int end) {
    if constexpr (Vectorises) {
      for_each_of_range(begin, end, body);
    } else {
      for (int index = begin; index < end; ++index) body(index);
    }
  });
}

/// The same for a body that no CPU could vectorise, and that is not worth compiling for each width.
template <class Body>
void for_each_branchy(const Stream& stream, int count, const Body& body) {
  for_each<Body, false>(stream, count, body);
}

/// Several loops that are too short to be worth a launch each.
template <class Body>
class Loops {
 public:
  static constexpr int kMost = 16;

  void add(int count, const Body& body) {
    counts_[size_] = count;
    bodies_[size_++] = body;
    longest_ = larger(longest_, count);
  }
  GK_PORTABLE void operator()(int loop, int index) const {
    const Body body = bodies_[loop];
    if (index < counts_[loop]) body(index);
  }
  void run(const Stream& stream) const;

 private:
  int size_ = 0;
  int longest_ = 0;
  int counts_[kMost] = {};
  Body bodies_[kMost] = {};
};

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(kBlockThreads) loops_kernel(const __grid_constant__ Loops<Body> loops) {
  loops(blockIdx.y, blockIdx.x * kBlockThreads + threadIdx.x);
}
#endif

template <class Body>
void Loops<Body>::run([[maybe_unused]] const Stream& stream) const {
  if (longest_ == 0) return;
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    loops_kernel<<<dim3(divide_up(longest_, kBlockThreads), size_), kBlockThreads, 0, stream>>>(*this);
    return check_launch("launching a kernel");
  }
#endif
  for (int loop = 0; loop < size_; ++loop) {
    parallel_ranges(counts_[loop], 1 << 11, [&](int begin, int end) {
      for (int index = begin; index < end; ++index) bodies_[loop](index);
    });
  }
}

template <class T>
struct Fill {
  T* values;
  T value;
  GK_PORTABLE void operator()(int index) const { values[index] = value; }
};

/// Queues the same launches again and again. A GPU takes them as one graph, which starts them far sooner.
class Replay {
 public:
  /// Call when the launches or their arguments change.
  void forget() { graph_.reset(); }

  /// `launch` may not allocate, make a texture or wait.
  template <class Launch>
  void run([[maybe_unused]] const Stream& stream, Launch launch) {
#ifdef __CUDACC__
    if (stream.is_gpu() && !graph_) {
      check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "recording a graph");
      launch();
      cudaGraph_t recorded = nullptr;
      check(cudaStreamEndCapture(stream, &recorded), "recording a graph");
      cudaGraphExec_t ready = nullptr;
      const cudaError_t status = cudaGraphInstantiate(&ready, recorded);
      cudaGraphDestroy(recorded);
      check(status, "preparing a graph");
      graph_.reset(ready, cudaGraphExecDestroy);
    }
    if (stream.is_gpu()) return check(cudaGraphLaunch(graph_.get(), stream), "launching a graph");
#endif
    launch();
  }

 private:
  std::shared_ptr<CUgraphExec_st> graph_;
};

}  // namespace gridkiln
