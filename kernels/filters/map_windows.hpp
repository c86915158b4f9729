#pragma once

// Runs a neighbourhood filter, written once as a function of `window(plane, dx, dy)`, on either device.
// The neighbourhoods of a tile are first copied, border and all, to where the filter reads without checks.
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {

template <int Count>
struct Neighbourhood {
  Several<PlaneView, Count> planes;
  int reach_x = 0;
  int reach_y = 0;
  Border border = Border::clamp;
};

template <class Offset>
struct CopiedWindow {
  const float* centre;
  Offset pitch;
  Offset plane_stride;
  GK_PORTABLE float operator()(int plane, int dx, int dy) const {
    return centre[plane * plane_stride + dy * pitch + dx];
  }
};

/// Copies row `y` from column `left` on, where both may lie outside.
inline void copy_row_with_border(float* out, const PlaneView& plane, int left, int y, int count,
                                 Border border) {
  const int begin = smaller(larger(-left, 0), count);
  const int end = larger(smaller(plane.size.width - left, count), begin);
  const int row = border_position(y, plane.size.height, border);
  if (row == kOutside) {
    memset(out, 0, count * sizeof(float));
    return;
  }
  for (int x = 0; x < begin; ++x) out[x] = plane(left + x, row, border);
  memcpy(out + begin, plane.cells + row * plane.pitch + left + begin, (end - begin) * sizeof(float));
  for (int x = end; x < count; ++x) out[x] = plane(left + x, row, border);
}

#ifdef __CUDACC__
/// What every card since Turing gives a block.
constexpr std::size_t kMostSharedBytes = 64 << 10;

template <class Kernel>
void allow_large_tiles(Kernel kernel, std::size_t bytes) {
  if (bytes <= (48 << 10)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostSharedBytes),
        "sizing a filter");
}

/// The whole block copies `box` of `plane` into shared memory. The caller synchronises.
__device__ __forceinline__ void load_tile(float* tile, int pitch, const PlaneView& plane, Box box,
                                          Border border) {
  constexpr int kInFlight = 4;
  constexpr int kThreads = kTileWidth * kTileHeight / kThreadRows;
  const bool is_inside = box.x >= 0 && box.y >= 0 && box.x + box.width <= plane.size.width &&
                         box.y + box.height <= plane.size.height;
  const int bands = divide_up(box.height, kInFlight);
  for (int item = threadIdx.y * kTileWidth + threadIdx.x; item < bands * box.width; item += kThreads) {
    // A float division is exact enough here, and much shorter than an integer one.
    const int band =
        static_cast<int>(__fdividef(static_cast<float>(item) + 0.5F, static_cast<float>(box.width)));
    const int column = item - band * box.width;
    const int top = band * kInFlight;
    float* const out = tile + top * pitch + column;
    if (is_inside && top + kInFlight <= box.height) {
      std::uint32_t bits[kInFlight];
#pragma unroll
      for (int row = 0; row < kInFlight; ++row) bits[row] = plane.fetch(box.x + column, box.y + top + row);
#pragma unroll
      for (int row = 0; row < kInFlight; ++row) out[row * pitch] = decode_sample(bits[row], plane.type);
    } else {
#pragma unroll 1
      for (int row = 0; row < smaller(kInFlight, box.height - top); ++row) {
        out[row * pitch] = plane(box.x + column, box.y + top + row, border);
      }
    }
  }
}

template <int Count, class Op, class Sink>
__global__ void window_kernel(const __grid_constant__ Neighbourhood<Count> around,
                              const __grid_constant__ Op op, const __grid_constant__ Sink sink) {
  extern __shared__ float tile[];
  const Box box{static_cast<int>(blockIdx.x) * kTileWidth - around.reach_x,
                static_cast<int>(blockIdx.y) * kTileHeight - around.reach_y, kTileWidth + 2 * around.reach_x,
                kTileHeight + 2 * around.reach_y};
  const int stride = box.width * box.height;
#pragma unroll 1
  for (int plane = 0; plane < Count; ++plane)
    load_tile(tile + plane * stride, box.width, around.planes[plane], box, around.border);
  __syncthreads();
  const float* const first =
      tile + (threadIdx.y * kThreadRows + around.reach_y) * box.width + threadIdx.x + around.reach_x;
  compute_thread_rows(
      around.planes[0].size,
      [&](int, int, int row) { return op(CopiedWindow<int>{first + row * box.width, box.width, stride}); },
      sink);
}

/// For windows too large for shared memory.
template <int Count>
struct FetchedWindow {
  const Neighbourhood<Count>& around;
  int x;
  int y;
  GK_PORTABLE float operator()(int plane, int dx, int dy) const {
    return around.planes[plane](x + dx, y + dy, around.border);
  }
};

template <int Count, class Op, class Sink>
__global__ void wide_window_kernel(const __grid_constant__ Neighbourhood<Count> around,
                                   const __grid_constant__ Op op, const __grid_constant__ Sink sink) {
  const int x = blockIdx.x * kTileWidth + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < around.planes[0].size.width && y < around.planes[0].size.height)
    sink(x, y, op(FetchedWindow<Count>{around, x, y}));
}
#endif

template <class Op, class Sink>
GK_VECTORISED void window_row(int width, int y, const CopiedWindow<std::int64_t> first, const Op op,
                              const Sink sink) {
  GK_INDEPENDENT_ITERATIONS
  for (int x = 0; x < width; ++x)
    sink(x, y, op(CopiedWindow<std::int64_t>{first.centre + x, first.pitch, first.plane_stride}));
}

/// New planes of `op(window)`. An Op whose windows always fit a tile says so with `kIsSmall`.
template <int Outputs, int Count, class Op>
std::array<Plane, Outputs> map_windows_to(Workspace& workspace, const Neighbourhood<Count>& around,
                                          const Op& op) {
  const GridSize size = around.planes[0].size;
  std::array<Plane, Outputs> planes;
  const PlaneSink<Outputs> sink = new_planes<Outputs>(workspace, size, planes);
#ifdef __CUDACC__
  if (workspace.stream() != nullptr) {
    const std::size_t bytes =
        sizeof(float) * Count * (kTileWidth + 2 * around.reach_x) * (kTileHeight + 2 * around.reach_y);
    if (bytes <= kMostSharedBytes) {
      allow_large_tiles(window_kernel<Count, Op, PlaneSink<Outputs>>, bytes);
      window_kernel<<<tiles_over(size), kTileThreads, bytes, stream_of(workspace)>>>(around, op, sink);
    } else if constexpr (!Op::kIsSmall) {
      wide_window_kernel<<<tiles_over(size, kTileThreads.y), kTileThreads, 0, stream_of(workspace)>>>(
          around, op, sink);
    }
    check_launch("starting a filter");
    return planes;
  }
#endif
  const int band = larger(16, 2 * around.reach_y);
  const int pitch = size.width + 2 * around.reach_x;
  const std::int64_t stride = std::int64_t{pitch} * (smaller(band, size.height) + 2 * around.reach_y);
  parallel_ranges(size.height, row_grain(size.width), [&](std::int64_t begin, std::int64_t end) {
    std::vector<float> copy(Count * stride);
    for (auto top = static_cast<int>(begin); top < end; top += band) {
      const int rows = smaller(band, static_cast<int>(end - top));
      for (int plane = 0; plane < Count; ++plane) {
        for (int row = 0; row < rows + 2 * around.reach_y; ++row) {
          copy_row_with_border(&copy[plane * stride + std::int64_t{row} * pitch], around.planes[plane],
                               -around.reach_x, top - around.reach_y + row, pitch, around.border);
        }
      }
      for (int row = 0; row < rows; ++row) {
        const float* centre = &copy[std::int64_t{row + around.reach_y} * pitch + around.reach_x];
        window_row(size.width, top + row, {centre, pitch, stride}, op, sink);
      }
    }
  });
  return planes;
}

template <class Op>
Plane map_windows(Workspace& workspace, const Plane& plane, int reach, Border border, const Op& op) {
  return map_windows_to<1>(workspace, Neighbourhood<1>{{{plane.view}}, reach, reach, border}, op)[0];
}

}  // namespace gridkiln::filters
