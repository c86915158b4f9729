#pragma once

// Runs a filter along the rows and then down the columns, on either device.
//
// A Fold has a `Sum` type and `start()`, `add(sum, tap, value)`, `value(sum)` and `finish(value, x, y)`.
// Every output adds its own taps from the first to the last, so tiles and threads cannot change a bit.
#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {

/// Folds `Count` neighbouring outputs at once. `at(i)` is the value under the first output's tap `i`.
template <int Count, class Fold, class Values>
GK_PORTABLE Several<float, Count> fold_neighbours(const Fold& fold, int taps, Values at) {
  Several<typename Fold::Sum, Count> sums;
  Several<float, Count> window;  // a ring: each value is read once, and serves every output
  GK_UNROLL
  for (int index = 0; index < Count; ++index) {
    sums[index] = fold.start();
    window[index] = index + 1 < Count ? at(index) : 0.0F;
  }
  for (int first = 0; first < taps; first += Count) {
    GK_UNROLL
    for (int turn = 0; turn < Count; ++turn) {
      if (first + turn >= taps) break;
      window[(turn + Count - 1) % Count] = at(first + turn + Count - 1);
      GK_UNROLL
      for (int index = 0; index < Count; ++index) {
        sums[index] = fold.add(sums[index], first + turn, window[(turn + index) % Count]);
      }
    }
  }
  Several<float, Count> values;
  GK_UNROLL
  for (int index = 0; index < Count; ++index) values[index] = fold.value(sums[index]);
  return values;
}

#ifdef __CUDACC__
constexpr int kSquareTile = kTileWidth;
constexpr int kFoldedAtOnce = 8;

/// Rows in shared memory have an odd pitch, so that a warp can also walk down a column without bank
/// conflicts.
inline std::size_t separable_tile_bytes(int reach_x, int reach_y) {
  const std::size_t columns = (reach_x > 0 ? kSquareTile + 2 * reach_x + 1 : 0) + kSquareTile + 1;
  return sizeof(float) * columns * (kSquareTile + 2 * reach_y);
}

/// Both directions in one trip through memory, or just the one whose reach is not 0.
template <class Fold>
__global__ void separable_kernel(const __grid_constant__ Neighbourhood<1> around,
                                 const __grid_constant__ Fold fold, PlaneSink<1> sink) {
  extern __shared__ float tile[];
  constexpr int kPitch = kSquareTile + 1;
  constexpr int kRuns = kSquareTile / kFoldedAtOnce;
  const int left = blockIdx.x * kSquareTile;
  const int top = blockIdx.y * kSquareTile;
  const Box box{left - around.reach_x, top - around.reach_y, kSquareTile + 2 * around.reach_x,
                kSquareTile + 2 * around.reach_y};
  float* const wide = around.reach_x > 0 ? tile + box.height * kPitch : tile;
  load_tile(wide, box.width + 1, around.planes[0], box, around.border);
  __syncthreads();

  if (around.reach_x > 0) {
    const int thread = threadIdx.y * kTileWidth + threadIdx.x;
    for (int item = thread; item < round_up(box.height, 8) * kRuns;
         item += kTileWidth * kTileHeight / kThreadRows) {
      // A warp takes eight rows of four runs, which fall on different banks.
      const int row = item / 64 * 8 + item % 8;
      const int column = item / 8 % kRuns * kFoldedAtOnce;
      if (row >= box.height) continue;
      const float* const in = wide + row * (box.width + 1) + column;
      const auto values =
          fold_neighbours<kFoldedAtOnce>(fold, 2 * around.reach_x + 1, [&](int at) { return in[at]; });
#pragma unroll
      for (int index = 0; index < kFoldedAtOnce; ++index) tile[row * kPitch + column + index] = values[index];
    }
    __syncthreads();
  }

  const GridSize size = around.planes[0].size;
  const int x = left + threadIdx.x;
  if (x >= size.width) return;
  for (int row = threadIdx.y * kFoldedAtOnce; row < smaller(kSquareTile, size.height - top);
       row += blockDim.y * kFoldedAtOnce) {
    const float* const in = tile + row * kPitch + threadIdx.x;
    Several<float, kFoldedAtOnce> values{};
    if (around.reach_y > 0)
      values = fold_neighbours<kFoldedAtOnce>(fold, 2 * around.reach_y + 1,
                                              [&](int at) { return in[at * kPitch]; });
#pragma unroll
    for (int index = 0; index < kFoldedAtOnce; ++index) {
      const int y = top + row + index;
      if (y < size.height)
        sink(x, y, around.reach_y > 0 ? fold.finish(values[index], x, y) : in[index * kPitch]);
    }
  }
}

/// One direction, for a reach too large for shared memory.
template <class Fold>
struct FoldByFetching {
  Neighbourhood<1> around;
  Fold fold;
  __device__ float operator()(int x, int y) const {
    const bool down = around.reach_y > 0;
    const int reach = around.reach_x + around.reach_y;
    const float value = fold_neighbours<1>(fold, 2 * reach + 1, [&](int at) {
      return around.planes[0](down ? x : x + at - reach, down ? y + at - reach : y, around.border);
    })[0];
    return down ? fold.finish(value, x, y) : value;
  }
};

template <class Fold>
Plane fold_on_gpu(Workspace& workspace, const Neighbourhood<1>& around, const Fold& fold) {
  const GridSize size = around.planes[0].size;
  const std::size_t bytes = separable_tile_bytes(around.reach_x, around.reach_y);
  if (bytes > kMostSharedBytes && around.reach_x > 0 && around.reach_y > 0) {
    const Plane across = fold_on_gpu(workspace, {around.planes, around.reach_x, 0, around.border}, fold);
    return fold_on_gpu(workspace, {{{across.view}}, 0, around.reach_y, around.border}, fold);
  }
  std::array<Plane, 1> result;
  const PlaneSink<1> sink = new_planes<1>(workspace, size, result);
  if (bytes > kMostSharedBytes) {
    pixel_kernel<<<tiles_over(size), kTileThreads, 0, stream_of(workspace)>>>(
        size, FoldByFetching<Fold>{around, fold}, sink);
  } else {
    allow_large_tiles(separable_kernel<Fold>, bytes);
    separable_kernel<<<tiles_over(size, kSquareTile), kTileThreads, bytes, stream_of(workspace)>>>(
        around, fold, sink);
  }
  check_launch("starting a filter");
  return result[0];
}
#endif

/// Output `x` folds `lines[0][x]`, `lines[1][x]` and so on. `y` is kOutside in the first direction.
template <class Fold>
GK_VECTORISED void fold_lines(float* __restrict out, int width, int y, const float* const* lines, int taps,
                              const Fold fold) {
  const auto fold_run = [&]<int Count>(int left) {
    Several<typename Fold::Sum, Count> sums;
    for (int index = 0; index < Count; ++index) sums[index] = fold.start();
    for (int tap = 0; tap < taps; ++tap) {
      const float* const line = lines[tap] + left;
      for (int index = 0; index < Count; ++index) sums[index] = fold.add(sums[index], tap, line[index]);
    }
    for (int index = 0; index < Count; ++index) out[left + index] = fold.value(sums[index]);
  };
  constexpr int kRun = 64;  // enough vectors to hide the latency of an addition
  int left = 0;
  for (; left + kRun <= width; left += kRun) fold_run.template operator()<kRun>(left);
  for (; left < width; ++left) fold_run.template operator()<1>(left);
  if (y == kOutside) return;
  for (int x = 0; x < width; ++x) out[x] = fold.finish(out[x], x, y);
}

/// `reach` must be at least 1.
template <class Fold>
Plane map_separable(Workspace& workspace, const Plane& plane, int reach, Border border, const Fold& fold) {
#ifdef __CUDACC__
  if (workspace.stream() != nullptr)
    return fold_on_gpu(workspace, {{{plane.view}}, reach, reach, border}, fold);
#endif
  const GridSize size = plane.view.size;
  const int taps = 2 * reach + 1;
  const Plane across = workspace.new_plane(size);
  Plane result = workspace.new_plane(size);
  parallel_ranges(size.height, row_grain(size.width), [&](std::int64_t begin, std::int64_t end) {
    std::vector<float> row(size.width + 2 * reach);
    std::vector<const float*> lines(taps);
    for (int tap = 0; tap < taps; ++tap) lines[tap] = &row[tap];
    for (auto y = static_cast<int>(begin); y < end; ++y) {
      copy_row_with_border(row.data(), plane.view, -reach, y, size.width + 2 * reach, border);
      fold_lines(across.view.cells + y * across.view.pitch, size.width, kOutside, lines.data(), taps, fold);
    }
  });
  const std::vector<float> zeros(size.width);
  parallel_ranges(size.height, row_grain(size.width), [&](std::int64_t begin, std::int64_t end) {
    std::vector<const float*> lines(taps);
    for (auto y = static_cast<int>(begin); y < end; ++y) {
      for (int tap = 0; tap < taps; ++tap) {
        const int row = border_position(y + tap - reach, size.height, border);
        lines[tap] = row == kOutside ? zeros.data() : across.view.cells + row * across.view.pitch;
      }
      fold_lines(result.view.cells + y * result.view.pitch, size.width, y, lines.data(), taps, fold);
    }
  });
  return result;
}

}  // namespace gridkiln::filters
