#pragma once

// Several steps of a volume in one trip through memory. A block walks along z, and keeps two layers of each
// time level in its registers. Neighbours along x come by shuffle. Those along y come through shared memory,
// a layer after they were put there, so that a layer needs only one barrier.
#include "kernels/heat/columns.hpp"
#include "kernels/heat/lane_update.cuh"
#include "kernels/heat/support_kernels.cuh"

namespace gridkiln::heat {

constexpr int kColumnThreads = kColumnWarps * kWarpSize;

/// A block's work. Columns with held cells take longest, so they come first.
struct ColumnTask {
  unsigned column;
  bool holds;
};

template <class Real>
struct ColumnArguments {
  Real* out;
  const std::uint32_t* held;
  const ColumnTask* tasks;
  const Real* k;  // by member
  Layout layout;
  Columns columns;
  cudaTextureObject_t windows[kMostWindows] = {};
};

/// By turn, level, first or last row, warp and lane.
template <int Depth>
using EdgeRows = Texel[2][Depth][2][kColumnWarps][kWarpSize];

template <class Real, int Depth, bool Holding>
__device__ __forceinline__ void walk_column(const ColumnArguments<Real>& arguments, unsigned column,
                                            EdgeRows<Depth>& edges) {
  constexpr int kCells = kTexelCells<Real>;
  constexpr int kRows = kColumnWarpRows;
  constexpr int kUnroll = sizeof(Real) == 4 ? 2 : 3;  // more would spill registers
  const Layout& layout = arguments.layout;
  const int lane = threadIdx.x;
  const auto [member, box, stores] = arguments.columns.lane(column, lane);
  const int warp = threadIdx.y;
  const Cell first{box.x, box.y - kVolumeHalo + kRows * warp, box.z - Depth};
  const std::int64_t start = layout.index(member, first);
  const int window = static_cast<int>(layout.layer_of(member, first.z)) / arguments.columns.window_stride;
  const cudaTextureObject_t texture = arguments.windows[window];
  const int pitch = static_cast<int>(layout.pitch);
  const int layer_texels = static_cast<int>(layout.layer() / kCells);
  int texel = static_cast<int>((start - layout.layer() * window * arguments.columns.window_stride) / kCells);
  const std::uint32_t* held = arguments.held + start / 32;
  Real* out = arguments.out + start - Depth * layout.layer();
  const Real k = arguments.k[member];
  const int first_row = stores ? box.y - first.y : kRows;  // of those that it stores
  const int end_row = box.y + box.height - first.y;

  Real front[Depth][kRows][kCells] = {};
  Real centre[Depth][kRows][kCells] = {};
  Real ahead[kRows][kCells];
  HeldBits<kRows> keeps[Depth];  // the held cells of each centre
  const auto fetch = [&] {
    RowReader<Real> reader{texture, texel, pitch / kCells};
#pragma unroll
    for (int row = 0; row < kRows; ++row) reader.next(ahead[row]);
    texel += layer_texels;
  };
  fetch();
#pragma unroll kUnroll
  for (int number = 0; number < box.depth + 2 * Depth; ++number) {
    Real cells[kRows][kCells];
    unsigned held_words[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      copy_lane(cells[row], ahead[row]);
      if (Holding) held_words[row] = __ldg(held + row * (pitch / 32));
    }
    fetch();
    __syncthreads();
#pragma unroll
    for (int level = 0; level < Depth; ++level) {
      Real above[kCells];
      Real below[kCells];
      Real back[kRows][kCells];
      const Texel over = edges[number % 2][level][1][larger(warp - 1, 0)][lane];
      const Texel under = edges[number % 2][level][0][smaller(warp + 1, kColumnWarps - 1)][lane];
      memcpy(above, &over, sizeof over);
      memcpy(below, &under, sizeof under);
      edges[1 - number % 2][level][0][warp][lane] = as_texel(cells[0]);
      edges[1 - number % 2][level][1][warp][lane] = as_texel(cells[kRows - 1]);
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const Real(&own)[kCells] = centre[level][row];
        const Real(&north)[kCells] = row > 0 ? centre[level][larger(row - 1, 0)] : above;
        const Real(&south)[kCells] = row < kRows - 1 ? centre[level][smaller(row + 1, kRows - 1)] : below;
        const Real west = __shfl_up_sync(kWholeWarp, own[kCells - 1], 1);
        const Real east = __shfl_down_sync(kWholeWarp, own[0], 1);
        copy_lane(back[row], cells[row]);
#pragma unroll
        for (int i = 0; i < kCells; ++i) {
          const Real stepped = update(own[i], north[i], south[i], i > 0 ? own[larger(i - 1, 0)] : west,
                                      i < kCells - 1 ? own[smaller(i + 1, kCells - 1)] : east,
                                      front[level][row][i], back[row][i], k);
          cells[row][i] = Holding && keeps[level].keeps(row, i) ? own[i] : stepped;
        }
      }
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        copy_lane(front[level][row], centre[level][row]);
        copy_lane(centre[level][row], back[row]);
      }
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row)
      store_texel_if(number >= 2 * Depth && row >= first_row && row < end_row, out + row * pitch, cells[row]);
    out += layout.layer();
#pragma unroll
    for (int level = Depth - 1; level > 0; --level) keeps[level] = keeps[level - 1];
    keeps[0] = {};
#pragma unroll
    for (int row = 0; Holding && row < kRows; ++row)
      keeps[0].add(row, held_words[row] >> start % 32 & ((1U << kCells) - 1));
    held += layout.layer() / 32;
  }
}

/// A block for each column. The last lane's texel may reach into the ghosts, which are refreshed anyway.
template <class Real, int Depth>
__global__ void __launch_bounds__(kColumnThreads, 1)
    step_columns(const __grid_constant__ ColumnArguments<Real> arguments) {
  extern __shared__ Texel column_edges[];
  auto& edges = *reinterpret_cast<EdgeRows<Depth>*>(column_edges);
  await_earlier_kernel();
  allow_early_launch();
  const auto [column, holds] = arguments.tasks[blockIdx.x];
  holds ? walk_column<Real, Depth, true>(arguments, column, edges)
        : walk_column<Real, Depth, false>(arguments, column, edges);
}

/// A block for each column, shaped like those that step it. It looks at whole words, so it may find a held
/// cell just beside those that matter.
static __global__ void find_holding_columns(ColumnTask* tasks, const std::uint32_t* held, Layout layout,
                                            Columns columns) {
  const auto [member, box, stores] = columns.lane(blockIdx.x, threadIdx.x);
  constexpr int kReach = kVolumeHalo - 1;
  unsigned any = 0;
  for (int z = box.z - kReach; z < box.z + box.depth + kReach; ++z) {
    for (int y = box.y - kReach + threadIdx.y; y < box.y + box.height + kReach; y += blockDim.y)
      any |= held[layout.index(member, {box.x, y, z}) / 32];
  }
  const bool has_any = __syncthreads_or(any != 0) != 0;
  if (threadIdx.x == 0 && threadIdx.y == 0) tasks[blockIdx.x] = {blockIdx.x, has_any};
}

}  // namespace gridkiln::heat
