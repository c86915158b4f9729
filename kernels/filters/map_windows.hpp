#pragma once

// Runs a neighbourhood filter, written once as a function of `window(plane, dx, dy)`, on either device.

#include "kernels/filters/tiles.hpp"

namespace gridkiln::filters {

/// How many pixels an Op takes in one call.
enum class Batch : std::uint8_t {
  pixel,  ///< One: `op(window)` returns its result.
  lanes,  ///< As many as suit the device: `op(window, store)` calls `store(lane, result)` for each.
  rows    ///< kThreadRows, one below the other, which can share work; `store(row, result)` for each.
};

/// An Op derives from this, and hides what differs.
struct WindowOp : AsStored {
  static constexpr Batch kBatch = Batch::pixel;
  static constexpr bool kIsSmall = false;  // its windows always fit a tile
};

/// Lanes are rows on the GPU, and columns on the CPU.
template <class Offset, int Lanes, bool AreLanesRows>
struct CopiedWindow {
  static constexpr int kLanes = Lanes;
  const float* centre;
  Offset pitch;
  Offset plane_stride;
  GK_PORTABLE float operator()(int plane, int dx, int dy, int lane = 0) const {
    return (centre + (plane * plane_stride + dy * pitch + dx))[AreLanesRows ? lane * pitch : lane];
  }
};

/// Reads the planes themselves, for windows too large or too deep to copy.
template <class Op>
struct FetchedWindow {
  static constexpr int kLanes = 1;
  const PlaneView* planes;
  Border border;
  int x;
  int y;
  GK_PORTABLE float operator()(int plane, int dx, int dy, int /*lane*/ = 0) const {
    return Op::prepare(planes[plane](x + dx, y + dy, border));
  }
};

/// Stores the first `count` results of a batch that starts at (x, y). The others lie outside the image.
template <class Sink, bool AreLanesRows>
struct BatchStore {
  const Sink& sink;
  int x;
  int y;
  int count;
  template <class Result>
  GK_PORTABLE void operator()(int lane, const Result& result) const {
    if (lane < count) sink(AreLanesRows ? x : x + lane, AreLanesRows ? y + lane : y, result);
  }
};

/// How far a disk reaches to either side in row `dy`.
GK_PORTABLE int disk_reach(int radius, int dy) {
  return static_cast<int>(std::sqrt(static_cast<double>(radius - dy) * (radius + dy)));
}

#ifdef __CUDACC__
/// Small windows are little work, so their tiles are taller, to spread the cost of starting a block.
template <class Op>
constexpr int kWindowTileHeight = Op::kIsSmall ? 3 * kTileHeight : kTileHeight;

template <int Count, class Op, class Sink>
__global__ void window_kernel(const __grid_constant__ Neighbourhood<Count> around,
                              const __grid_constant__ Op op, const __grid_constant__ Sink sink) {
  extern __shared__ float tile[];
  const int tile_top = blockIdx.y * kWindowTileHeight<Op>;
  const Rect box{static_cast<int>(blockIdx.x) * kTileWidth - around.reach_x, tile_top - around.reach_y,
                 kTileWidth + 2 * around.reach_x, kWindowTileHeight<Op> + 2 * around.reach_y};
  const int stride = box.width * box.height;
#pragma unroll 1
  for (int plane = 0; plane < Count; ++plane)
    load_tile<Op>(tile + plane * stride, box.width, around.planes[plane], box, around.border);
  __syncthreads();
  const ImageSize size = around.planes[0].size;
  const int x = blockIdx.x * kTileWidth + threadIdx.x;
  if (x >= size.width) return;
  using Window = CopiedWindow<int, kThreadRows, true>;
#pragma unroll 1
  for (int row = threadIdx.y * kThreadRows; row < kWindowTileHeight<Op>; row += kTileHeight) {
    const int top = tile_top + row;
    if (top >= size.height) return;
    const float* const first = tile + (row + around.reach_y) * box.width + threadIdx.x + around.reach_x;
    if constexpr (Op::kBatch == Batch::pixel) {
      compute_thread_rows(
          size, top,
          [&](int, int, int below) { return op(Window{first + below * box.width, box.width, stride}); },
          sink);
    } else {
      op(Window{first, box.width, stride}, BatchStore<Sink, true>{sink, x, top, size.height - top});
    }
  }
}

template <int Count, class Op, class Sink>
__global__ void wide_window_kernel(const __grid_constant__ Neighbourhood<Count> around,
                                   const __grid_constant__ Op op, const __grid_constant__ Sink sink) {
  static_assert(Op::kBatch == Batch::lanes);
  const int x = blockIdx.x * kTileWidth + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= around.planes[0].size.width || y >= around.planes[0].size.height) return;
  op(FetchedWindow<Op>{around.planes.items, around.border, x, y}, BatchStore<Sink, true>{sink, x, y, 1});
}
#endif

using CpuWindow = CopiedWindow<std::int64_t, kCpuLanes, false>;

/// Filters `band`, whose copy must go on to whole batches.
template <class Op, class Sink>
GK_VECTORISED void window_rows(const Rect band, const CpuWindow first, const Op op, const Sink sink) {
  for (int row = 0; row < band.height; row += Op::kBatch == Batch::rows ? kThreadRows : 1) {
    const int y = band.y + row;
    const float* const line = first.centre + row * first.pitch;
    if constexpr (Op::kBatch == Batch::lanes) {
      for (int x = 0; x < band.width; x += kCpuLanes) {
        op(CpuWindow{line + x, first.pitch, first.plane_stride},
           BatchStore<Sink, false>{sink, x, y, band.width - x});
      }
    } else {
      GK_INDEPENDENT_ITERATIONS
      for (int x = 0; x < band.width; ++x) {
        const CpuWindow window{line + x, first.pitch, first.plane_stride};
        if constexpr (Op::kBatch == Batch::pixel) {
          sink(x, y, op(window));
        } else {
          op(window, BatchStore<Sink, true>{sink, x, y, band.height - row});
        }
      }
    }
  }
}

template <class Op>
GK_VECTORISED void prepare_values(float* values, int count) {
  for (int index = 0; index < count; ++index) values[index] = Op::prepare(values[index]);
}

/// New planes of what a WindowOp gives for each pixel.
template <int Outputs, int Count, class Op>
std::array<Plane, Outputs> map_windows_to(Workspace& workspace, const Neighbourhood<Count>& around,
                                          const Op& op) {
  const ImageSize size = around.planes[0].size;
  std::array<Plane, Outputs> planes;
  const PlaneSink<Outputs> sink = new_planes<Outputs>(workspace, size, planes);
#ifdef __CUDACC__
  if (workspace.stream().is_gpu()) {
    const std::size_t bytes = sizeof(float) * Count * (kTileWidth + 2 * around.reach_x) *
                              (kWindowTileHeight<Op> + 2 * around.reach_y);
    if (bytes <= kMostSharedBytes) {
      allow_large_tiles(window_kernel<Count, Op, PlaneSink<Outputs>>, bytes);
      window_kernel<<<tiles_over(size, kWindowTileHeight<Op>), kTileThreads, bytes, workspace.stream()>>>(
          around, op, sink);
    } else if constexpr (!Op::kIsSmall) {
      wide_window_kernel<<<tiles_over(size, kTileThreads.y), kTileThreads, 0, workspace.stream()>>>(around,
                                                                                                    op, sink);
    }
    check_launch("starting a filter");
    return planes;
  }
#endif
  const int band = round_up(larger(16, 2 * around.reach_y), kThreadRows);
  const int pitch = round_up(size.width, kCpuLanes) + 2 * around.reach_x;
  parallel_ranges(size.height, row_grain(size.width), [&](std::int64_t begin, std::int64_t end) {
    const int most_rows = round_up(smaller(band, static_cast<int>(end - begin)), kThreadRows);
    const std::int64_t stride = std::int64_t{pitch} * (most_rows + 2 * around.reach_y);
    std::vector<float> copy(Count * stride);
    const CpuWindow first{&copy[std::int64_t{around.reach_y} * pitch + around.reach_x], pitch, stride};
    for (auto top = static_cast<int>(begin); top < end; top += band) {
      const int rows = smaller(band, static_cast<int>(end - top));
      for (int plane = 0; plane < Count; ++plane) {
        for (int row = 0; row < rows + 2 * around.reach_y; ++row) {
          float* const line = &copy[plane * stride + std::int64_t{row} * pitch];
          copy_row_with_border(line, around.planes[plane], -around.reach_x, top - around.reach_y + row, pitch,
                               around.border);
          prepare_values<Op>(line, pitch);
        }
      }
      window_rows({0, top, size.width, rows}, first, op, sink);
    }
  });
  return planes;
}

template <class Op>
Plane map_windows(Workspace& workspace, const Plane& plane, int reach, Border border, const Op& op) {
  return map_windows_to<1>(workspace, Neighbourhood<1>{{{plane.view}}, reach, reach, border}, op)[0];
}

/// A WindowOp that only compares. Its windows hold the bits of order keys, which `key` reads.
struct KeyedOp : WindowOp {
  GK_PORTABLE static float prepare(float value) { return reinterpret_bits<float>(order_key(value)); }
  GK_PORTABLE static std::int32_t key(float prepared) { return reinterpret_bits<std::int32_t>(prepared); }
};

}  // namespace gridkiln::filters
