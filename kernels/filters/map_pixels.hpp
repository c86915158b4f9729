#pragma once

// Runs a filter's arithmetic, written once as a function object, over every pixel on either device.
// Files that include this are compiled by nvcc in a build with CUDA, and as plain C++ without.
#include <array>

#include "kernels/device/parallel.hpp"
#include "kernels/filters/workspace.hpp"

#ifdef __CUDACC__
#include "kernels/device/cuda_check.cuh"
#endif

namespace gridkiln::filters {

/// Sums of more terms are float64, or their rounding could show in 16 bits.
constexpr int kLongestFloatSum = 113;

/// std::array is a host type.
template <class T, int Count>
struct Several {
  T items[Count];
  GK_PORTABLE T& operator[](int index) { return items[index]; }
  GK_PORTABLE const T& operator[](int index) const { return items[index]; }
};

/// Where results go: a float into one new plane, or Several floats into as many.
template <int Count>
struct PlaneSink {
  Several<float*, Count> cells;
  int pitch;

  GK_PORTABLE void operator()(int x, int y, float value) const {
    cells[0][std::int64_t{y} * pitch + x] = value;
  }
  GK_PORTABLE void operator()(int x, int y, const Several<float, Count>& values) const {
    GK_UNROLL
    for (int plane = 0; plane < Count; ++plane) cells[plane][std::int64_t{y} * pitch + x] = values[plane];
  }
};

template <int Count>
PlaneSink<Count> new_planes(Workspace& workspace, ImageSize size, std::array<Plane, Count>& planes) {
  PlaneSink<Count> sink{};
  for (int index = 0; index < Count; ++index) {
    planes[index] = workspace.new_plane(size);
    sink.cells[index] = planes[index].view.cells;
    sink.pitch = static_cast<int>(planes[index].view.pitch);
  }
  return sink;
}

/// A GPU thread takes several rows, to keep fetches in flight.
constexpr int kThreadRows = 4;

#ifdef __CUDACC__
/// A block covers kTileWidth by kTileHeight pixels.
constexpr int kTileWidth = 64;
constexpr int kTileHeight = 4 * kThreadRows;
constexpr int kTileThreadCount = kTileWidth * kTileHeight / kThreadRows;
constexpr dim3 kTileThreads(kTileWidth, kTileHeight / kThreadRows);

inline dim3 tiles_over(ImageSize size, int tile_height = kTileHeight) {
  return dim3(divide_up(size.width, kTileWidth), divide_up(size.height, tile_height));
}

/// Computes all of a thread's rows before it stores any, since a fetch cannot move ahead of a store.
template <class Compute, class Sink>
__device__ __forceinline__ void compute_thread_rows(ImageSize size, int top, Compute compute,
                                                    const Sink& sink) {
  const int x = blockIdx.x * kTileWidth + threadIdx.x;
  if (x >= size.width || top >= size.height) return;
  decltype(compute(0, 0, 0)) results[kThreadRows];
#pragma unroll
  for (int row = 0; row < kThreadRows; ++row)
    results[row] = compute(x, smaller(top + row, size.height - 1), row);
  const auto store = [&](int count) {
#pragma unroll
    for (int row = 0; row < kThreadRows; ++row) {
      if (row < count) sink(x, top + row, results[row]);
    }
  };
  if (top + kThreadRows <= size.height) return store(kThreadRows);  // without a test for each row
  store(size.height - top);
}

template <class Op, class Sink>
__global__ void pixel_kernel(ImageSize size, const __grid_constant__ Op op,
                             const __grid_constant__ Sink sink) {
  compute_thread_rows(
      size, blockIdx.y * kTileHeight + threadIdx.y * kThreadRows, [&](int x, int y, int) { return op(x, y); },
      sink);
}

template <class Op, class Sink>
void launch_pixels(Workspace& workspace, ImageSize size, const Op& op, const Sink& sink) {
  pixel_kernel<<<tiles_over(size), kTileThreads, 0, workspace.stream()>>>(size, op, sink);
  check_launch("starting a filter");
}
#endif

/// A loop over pixels does not vectorise around a loop of unknown length, so such filters put a loop over
/// this many pixels innermost.
constexpr int kCpuLanes = 32;

// The arguments are copies, so that the compiler can see that no store changes them.
template <class Op, class Sink>
GK_VECTORISED void pixel_rows(int width, int begin, int end, const Op op, const Sink sink) {
  for (int y = begin; y < end; ++y) {
    int left = 0;
    if constexpr (requires { op.template run<kCpuLanes>(0, 0); }) {
      for (; left < width && width >= kCpuLanes; left += kCpuLanes) {
        const int first = smaller(left, width - kCpuLanes);  // the last run overlaps the one before
        const auto values = op.template run<kCpuLanes>(first, y);
        for (int lane = 0; lane < kCpuLanes; ++lane) sink(first + lane, y, values[lane]);
      }
    }
    GK_INDEPENDENT_ITERATIONS
    for (int x = left; x < width; ++x) sink(x, y, op(x, y));
  }
}

/// Calls `sink(x, y, op(x, y))` for every pixel, in no fixed order. An Op may also have
/// `run<Count>(x, y)`, which gives the same values for `Count` pixels of a row at once.
template <class Op, class Sink>
void for_each_pixel([[maybe_unused]] Workspace& workspace, ImageSize size, const Op& op, const Sink& sink) {
#ifdef __CUDACC__
  if (workspace.stream().is_gpu()) return launch_pixels(workspace, size, op, sink);
#endif
  parallel_ranges(size.height, row_grain(size.width),
                  [&](int begin, int end) { pixel_rows(size.width, begin, end, op, sink); });
}

template <int Count, class Op>
std::array<Plane, Count> map_pixels_to(Workspace& workspace, ImageSize size, const Op& op) {
  std::array<Plane, Count> planes;
  for_each_pixel(workspace, size, op, new_planes<Count>(workspace, size, planes));
  return planes;
}

/// A new plane of `op(x, y)`.
template <class Op>
Plane map_pixels(Workspace& workspace, ImageSize size, const Op& op) {
  return map_pixels_to<1>(workspace, size, op)[0];
}

}  // namespace gridkiln::filters
