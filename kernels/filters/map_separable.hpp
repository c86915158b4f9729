#pragma once

// Runs a filter along the rows and then down the columns, on either device.
//
// A Fold has a `Sum` type and `start()`, `add(sum, tap, value)`, `value(sum)` and `finish(value)`.
// Every output adds its own taps from the first to the last, so tiles and threads cannot change a bit.
#include "kernels/filters/tiles.hpp"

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
  const auto add_tap = [&](int first, int turn) {
    window[(turn + Count - 1) % Count] = at(first + turn + Count - 1);
    GK_UNROLL
    for (int index = 0; index < Count; ++index) {
      sums[index] = fold.add(sums[index], first + turn, window[(turn + index) % Count]);
    }
  };
  int first = 0;
  for (; first + Count <= taps; first += Count) {
    GK_UNROLL
    for (int turn = 0; turn < Count; ++turn) add_tap(first, turn);
  }
  GK_UNROLL
  for (int turn = 0; turn < Count - 1; ++turn) {
    if (first + turn >= taps) break;
    add_tap(first, turn);
  }
  Several<float, Count> values;
  GK_UNROLL
  for (int index = 0; index < Count; ++index) values[index] = fold.value(sums[index]);
  return values;
}

#ifdef __CUDACC__
constexpr int kSquareTile = kTileWidth;
constexpr int kFoldedAtOnce = kSquareTile / kTileThreads.y;

/// Rows in shared memory have an odd pitch, so that a warp can walk down a column without bank conflicts.
inline std::size_t separable_tile_bytes(int reach_x, int reach_y) {
  return sizeof(float) * (kSquareTile + 2 * reach_x + 1) * (kSquareTile + 2 * reach_y);
}

/// Folds the rows of a tile in place: the results replace the first kSquareTile values of each.
template <class Fold>
__device__ __forceinline__ void fold_tile_rows(float* tile, int pitch, int rows, int taps, const Fold& fold) {
  // A warp takes 16 rows, two runs of each at a time, which fall on different banks. Blocks start at
  // different warps, or the same schedulers would always get the odd share.
  static_assert(kFoldedAtOnce == 16);
  const unsigned thread = (threadIdx.y * kTileWidth + threadIdx.x + 32 * blockIdx.y) % kTileThreadCount;
  for (int top = thread / 32 * 16; top < rows; top += kTileThreadCount / 2) {
    const int row = top + thread % 16;
#pragma unroll 1
    for (int left = 0; left < kSquareTile; left += 2 * kFoldedAtOnce) {
      float* const run = tile + smaller(row, rows - 1) * pitch + left + (thread & 16);
      const auto values = fold_neighbours<kFoldedAtOnce>(fold, taps, [&](int at) { return run[at]; });
      __syncwarp();
      if (row >= rows) continue;
#pragma unroll
      for (int index = 0; index < kFoldedAtOnce; ++index) run[index] = values[index];
    }
  }
}

/// Holds the registers down, so that some blocks fold while others fetch. Turing has room for only four.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr int kBlocksAtOnce = 5;
#else
constexpr int kBlocksAtOnce = 4;
#endif

/// Planes share a launch, so that the GPU does not run dry between them.
constexpr int kPlanesInLaunch = 4;

/// Both directions in one trip through memory, or just the one whose reach is not 0. A block's indices are
/// its plane, column and row. Rows go upward, against those of the other filters, so that in a chain each
/// starts on what is still in the cache.
template <class Fold>
__global__ void __launch_bounds__(kTileThreadCount, sizeof(typename Fold::Sum) == 4 ? kBlocksAtOnce : 2)
    separable_kernel(const __grid_constant__ Neighbourhood<kPlanesInLaunch> around,
                     const __grid_constant__ Fold fold,
                     const __grid_constant__ PlaneSink<kPlanesInLaunch> sink) {
  extern __shared__ float tile[];
  const int left = blockIdx.y * kSquareTile;
  const int top = (gridDim.z - 1 - blockIdx.z) * kSquareTile;
  const Rect box{left - around.reach_x, top - around.reach_y, kSquareTile + 2 * around.reach_x,
                 kSquareTile + 2 * around.reach_y};
  const int pitch = box.width + 1;
  load_tile(tile, pitch, around.planes[blockIdx.x], box, around.border);
  __syncthreads();
  if (around.reach_x > 0) {
    fold_tile_rows(tile, pitch, box.height, 2 * around.reach_x + 1, fold);
    __syncthreads();
  }

  const int row = threadIdx.y * kFoldedAtOnce;
  const float* const column = tile + row * pitch + threadIdx.x;
  Several<float, kFoldedAtOnce> values;
  if (around.reach_y > 0) {
    values = fold_neighbours<kFoldedAtOnce>(fold, 2 * around.reach_y + 1,
                                            [&](int at) { return column[at * pitch]; });
#pragma unroll
    for (int index = 0; index < kFoldedAtOnce; ++index) values[index] = fold.finish(values[index]);
  } else {
#pragma unroll
    for (int index = 0; index < kFoldedAtOnce; ++index) values[index] = column[index * pitch];
  }
  const ImageSize size = around.planes[0].size;
  const int x = left + threadIdx.x;
  if (x >= size.width) return;
  const int rows_inside = size.height - top - row;
  float* const out = sink.cells[blockIdx.x] + std::int64_t{top + row} * sink.pitch + x;
  const auto store = [&](int count) {
#pragma unroll
    for (int index = 0; index < kFoldedAtOnce; ++index) {
      if (index < count) out[std::int64_t{index} * sink.pitch] = values[index];
    }
  };
  if (rows_inside >= kFoldedAtOnce) return store(kFoldedAtOnce);  // without a test for each row
  store(rows_inside);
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
    return down ? fold.finish(value) : value;
  }
};

/// Replaces up to kPlanesInLaunch planes.
template <class Fold>
void fold_on_gpu(Workspace& workspace, std::span<Plane> planes, int reach_x, int reach_y, Border border,
                 const Fold& fold) {
  const ImageSize size = planes[0].view.size;
  const std::size_t bytes = separable_tile_bytes(reach_x, reach_y);
  if (bytes > kMostSharedBytes && reach_x > 0 && reach_y > 0) {
    fold_on_gpu(workspace, planes, reach_x, 0, border, fold);
    return fold_on_gpu(workspace, planes, 0, reach_y, border, fold);
  }
  if (bytes > kMostSharedBytes) {
    for (Plane& plane : planes) {
      std::array<Plane, 1> result;
      launch_pixels(workspace, size, FoldByFetching<Fold>{{{{plane.view}}, reach_x, reach_y, border}, fold},
                    new_planes<1>(workspace, size, result));
      plane = result[0];
    }
    return;
  }
  const std::vector<Plane> inputs(planes.begin(), planes.end());
  Neighbourhood<kPlanesInLaunch> around{{}, reach_x, reach_y, border};
  PlaneSink<kPlanesInLaunch> sink{};
  for (std::size_t index = 0; index < planes.size(); ++index) {
    around.planes[index] = inputs[index].view;
    planes[index] = workspace.new_plane(size);
    sink.cells[index] = planes[index].view.cells;
    sink.pitch = static_cast<int>(planes[index].view.pitch);
  }
  allow_large_tiles(separable_kernel<Fold>, bytes);
  const dim3 tiles = tiles_over(size, kSquareTile);
  separable_kernel<<<dim3(planes.size(), tiles.x, tiles.y), kTileThreads, bytes, workspace.stream()>>>(
      around, fold, sink);
  check_launch("starting a filter");
}
#endif

/// Enough vectors to hide the latency of an addition.
constexpr int kFoldedInRun = 64;

/// Output `x` folds `lines[0][x]`, `lines[1][x]` and so on. The second direction `is_last`.
template <class Fold>
GK_VECTORISED void fold_lines(float* __restrict out, int width, bool is_last, const float* const* lines,
                              int taps, const Fold& __restrict fold) {
  const auto fold_run = [&]<int Count>(int left) {
    Several<typename Fold::Sum, Count> sums;
    // Sums that start as constants would be filled in memory, and not in registers.
    for (int index = 0; index < Count; ++index)
      sums[index] = fold.add(fold.start(), 0, lines[0][left + index]);
    for (int tap = 1; tap < taps; ++tap) {
      keep_loop_order();
      const float* const line = lines[tap] + left;
      for (int index = 0; index < Count; ++index) sums[index] = fold.add(sums[index], tap, line[index]);
    }
    for (int index = 0; index < Count; ++index) out[left + index] = fold.value(sums[index]);
  };
  if (width < kFoldedInRun) {
    for (int left = 0; left < width; ++left) fold_run.template operator()<1>(left);
  } else {
    for (int left = 0; left < width; left += kFoldedInRun) {
      fold_run.template operator()<kFoldedInRun>(smaller(left, width - kFoldedInRun));
    }
  }
  if (!is_last) return;
  for (int x = 0; x < width; ++x) out[x] = fold.finish(out[x]);
}

/// Going down is bound by its loads, and so many rows share them.
constexpr int kRowsFoldedAtOnce = 4;

/// As the second direction of `fold_lines`, for those rows: each starts a line later. There must be more
/// taps than rows, and at least kCpuLanes columns.
template <class Fold>
GK_VECTORISED void fold_rows_down(float* __restrict out, std::int64_t pitch, int width,
                                  const float* const* lines, int taps, const Fold& __restrict fold) {
  constexpr int kRows = kRowsFoldedAtOnce;
  for (int run = 0; run < width; run += kCpuLanes) {
    const int left = smaller(run, width - kCpuLanes);
    typename Fold::Sum sums[kRows][kCpuLanes];
    const auto add = [&](int row, int line) {
      const float* const values = lines[line] + left;
      for (int lane = 0; lane < kCpuLanes; ++lane)
        sums[row][lane] = fold.add(sums[row][lane], line - row, values[lane]);
    };
    GK_UNROLL
    for (int row = 0; row < kRows; ++row) {
      for (int lane = 0; lane < kCpuLanes; ++lane)
        sums[row][lane] = fold.add(fold.start(), 0, lines[row][left + lane]);
      GK_UNROLL
      for (int line = row + 1; line < kRows; ++line) add(row, line);
    }
    for (int line = kRows; line < taps; ++line) {
      keep_loop_order();
      GK_UNROLL
      for (int row = 0; row < kRows; ++row) add(row, line);
    }
    GK_UNROLL
    for (int row = 0; row < kRows; ++row) {
      GK_UNROLL
      for (int beyond = 0; beyond < row; ++beyond) add(row, taps + beyond);
      for (int lane = 0; lane < kCpuLanes; ++lane)
        out[row * pitch + left + lane] = fold.finish(fold.value(sums[row][lane]));
    }
  }
}

template <class Fold>
Plane fold_on_cpu(Workspace& workspace, const Plane& plane, int reach, Border border, const Fold& fold) {
  const ImageSize size = plane.view.size;
  const int taps = 2 * reach + 1;
  const auto fold_across = [&](float* out, int y, std::vector<float>& row, std::vector<const float*>& lines) {
    copy_row_with_border(row.data(), plane.view, -reach, y, size.width + 2 * reach, border);
    for (int tap = 0; tap < taps; ++tap) lines[tap] = &row[tap];
    fold_lines(out, size.width, false, lines.data(), taps, fold);
  };
  Plane result = workspace.new_plane(size);
  const auto for_rows = [&](std::int64_t grain, const auto& body) {
    parallel_ranges(size.height, larger(grain, row_grain(size.width)),
                    [&](std::int64_t begin, std::int64_t end) {
                      std::vector<float> row(size.width + 2 * reach);
                      std::vector<const float*> lines(taps + kRowsFoldedAtOnce - 1);
                      body(static_cast<int>(begin), static_cast<int>(end), row, lines);
                    });
  };

  // A ring of folded rows stays in the cache, but each range of rows folds those around it again.
  constexpr int kMostTapsInRing = 65;
  if (taps <= kMostTapsInRing) {
    for_rows(8 * std::int64_t{taps}, [&](int begin, int end, auto& row, auto& lines) {
      const std::size_t pitch = round_up(size.width, kFoldedInRun) + 16;  // rows fall in different cache sets
      const int together = taps > kRowsFoldedAtOnce && size.width >= kCpuLanes ? kRowsFoldedAtOnce : 1;
      const int slots = taps + together - 1;
      const Memory ring(Place::host, sizeof(float) * pitch * slots);
      const auto slot = [&](int y) { return static_cast<float*>(ring.data()) + (y + reach) % slots * pitch; };
      for (int y = begin, next = begin - reach; y < end;) {
        const int rows = y + together <= end ? together : 1;
        for (; next < y + rows + reach; ++next) fold_across(slot(next), next, row, lines);
        for (int line = 0; line < taps + rows - 1; ++line) lines[line] = slot(y + line - reach);
        float* const out = result.view.cells + y * result.view.pitch;
        rows > 1 ? fold_rows_down(out, result.view.pitch, size.width, lines.data(), taps, fold)
                 : fold_lines(out, size.width, true, lines.data(), taps, fold);
        y += rows;
      }
    });
    return result;
  }

  const Plane across = workspace.new_plane(size);
  for_rows(1, [&](int begin, int end, auto& row, auto& lines) {
    for (int y = begin; y < end; ++y) fold_across(across.view.cells + y * across.view.pitch, y, row, lines);
  });
  for_rows(1, [&](int begin, int end, const auto& zeros, auto& lines) {
    for (int y = begin; y < end; ++y) {
      for (int tap = 0; tap < taps; ++tap) {
        const int row = border_position(y + tap - reach, size.height, border);
        lines[tap] = row == kOutside ? zeros.data() : across.view.cells + row * across.view.pitch;
      }
      fold_lines(result.view.cells + y * result.view.pitch, size.width, true, lines.data(), taps, fold);
    }
  });
  return result;
}

/// The planes must have one size, and `reach` must be at least 1.
template <class Fold>
std::vector<Plane> map_separable(Workspace& workspace, std::vector<Plane> planes, int reach, Border border,
                                 const Fold& fold) {
#ifdef __CUDACC__
  if (workspace.stream().is_gpu()) {
    for (std::size_t first = 0; first < planes.size(); first += kPlanesInLaunch) {
      const std::size_t count = smaller<std::size_t>(kPlanesInLaunch, planes.size() - first);
      fold_on_gpu(workspace, std::span(planes).subspan(first, count), reach, reach, border, fold);
    }
    return planes;
  }
#endif
  for (Plane& plane : planes) plane = fold_on_cpu(workspace, plane, reach, border, fold);
  return planes;
}

}  // namespace gridkiln::filters
