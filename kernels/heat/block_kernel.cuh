#pragma once

// The kernel for small grids, which have too few rows to keep strips busy, and for passes of any other
// depth. A block keeps a square in registers, and its warps trade their outer rows through shared memory.
#include <cooperative_groups.h>

#include "kernels/heat/early_launch.cuh"
#include "kernels/heat/lane_update.cuh"
#include "kernels/heat/square_sources.cuh"

namespace gridkiln::heat {

/// A row changes in place once the next has read it. So a held cell just skips an instruction.
template <bool Holding, class Real>
__device__ __forceinline__ void step_rows(BlockRows<Real>& rows, const Real (&above)[kBlockLaneCells],
                                          const Real (&below)[kBlockLaneCells], Real k,
                                          const HeldBits<kBlockWarpRows>& held) {
  constexpr int kLast = kBlockLaneCells - 1;
  BlockRows<Real> laplacians;
#pragma unroll
  for (int row = 0; row <= kBlockWarpRows; ++row) {
    if (row < kBlockWarpRows) {
      const Real(&own)[kBlockLaneCells] = rows[row];
      // The row's two outermost cells get wrong neighbours, so the valid part narrows by a cell a step.
      const Real west = __shfl_up_sync(kWholeWarp, own[kLast], 1);
      const Real east = __shfl_down_sync(kWholeWarp, own[0], 1);
#pragma unroll
      for (int i = 0; i <= kLast; ++i)
        laplacians[row][i] = laplacian(own[i], row > 0 ? rows[row - 1][i] : above[i],
                                       row + 1 < kBlockWarpRows ? rows[row + 1][i] : below[i],
                                       i > 0 ? own[i - 1] : west, i < kLast ? own[i + 1] : east);
    }
#pragma unroll
    for (int i = 0; row > 0 && i <= kLast; ++i) {
      Real& cell = rows[row - 1][i];
      const Real stepped = std::fma(k, laplacians[row - 1][i], cell);
      cell = Holding && held.keeps(row - 1, i) ? cell : stepped;
    }
  }
}

template <class Real>
struct OuterRows {
  struct alignas(sizeof(Texel)) Lane {
    Real cells[kBlockLaneCells];
  };
  Lane tops[kBlockWarps][kWarpSize];
  Lane bottoms[kBlockWarps][kWarpSize];
};

/// With two sets of outer rows, a step needs one barrier. Older cards have room for only one of doubles.
template <class Real>
constexpr int kOuterRowSets = sizeof(Real) == 4 ? 2 : 1;

template <bool Holding, class Real>
__device__ __forceinline__ void step_square(BlockRows<Real>& rows, Real k, HeldBits<kBlockWarpRows> held,
                                            unsigned zero, int depth) {
  extern __shared__ Texel block_shared[];
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
#pragma unroll 2
  for (int step = 0; step < depth; ++step) {
    OuterRows<Real>& outer = reinterpret_cast<OuterRows<Real>*>(block_shared)[step % kOuterRowSets<Real>];
    copy_lane(outer.tops[warp][lane].cells, rows[0]);
    copy_lane(outer.bottoms[warp][lane].cells, rows[kBlockWarpRows - 1]);
    __syncthreads();
    // The first and last warps get wrong neighbours, which spoils only the margin.
    const auto above = outer.bottoms[larger(warp - 1, 0)][lane];
    const auto below = outer.tops[smaller(warp + 1, kBlockWarps - 1)][lane];
    if (kOuterRowSets<Real> == 1) __syncthreads();
    held.shift(0, zero);  // changes nothing, but keeps the tests inside the loop
    step_rows<Holding>(rows, above.cells, below.cells, k, held);
  }
}

/// Takes `passes` of `depth` steps, which go from `field` to `pass.out` and back. Several need a cooperative
/// launch of all tiles. The squares then stay in their registers, and only the tiles' rims go through memory.
template <class Real>
__global__ void __launch_bounds__(kWarpSize* kBlockWarps, 1)
    step_blocks(const __grid_constant__ PassArguments<Real> pass, int depth, int passes, Real* field,
                const Edges* edges) {
  __shared__ SquareSources<Real> sources;
  const Layout& layout = pass.layout;
  const auto [member, box] = pass.tile();
  const int margin = block_margin(depth);
  const int x = box.x - margin + threadIdx.x * kBlockLaneCells;
  const int y = box.y - margin + threadIdx.y * kBlockWarpRows;
  const Real k = pass.k[blockIdx.y];
  const auto lies_within = [&](int left, int top, int width, int height) {
    return x >= left && y >= top && x + kBlockLaneCells <= left + width && y + kBlockWarpRows <= top + height;
  };

  BlockRows<Real> rows;
  HeldBits<kBlockWarpRows> held;
  unsigned any_held = 0;
  RowReader<Real> reader = pass.reader(member, x, y);
  await_earlier_kernel();
  allow_early_launch();
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    reader.next(rows[row]);
    const std::int64_t bit = layout.index(member, {x, smaller(y + row, box.y + box.height + margin)});
    const unsigned bits = __ldg(pass.held + (bit >> 5)) >> (bit & 31) & 0xfU;
    held.add(row, bits);
    any_held |= bits;
  }
  sources.find({box.x - margin, box.y - margin}, layout.grid, edges[member]);
  const bool holds = __syncthreads_or(any_held != 0) != 0;

  const bool matters = x < box.x + box.width + margin && y < box.y + box.height + margin;
  const bool is_own = lies_within(box.x, box.y, box.width, box.height);
  const bool is_deep =
      lies_within(box.x + margin, box.y + margin, box.width - 2 * margin, box.height - 2 * margin);
  bool must_read = !lies_within(0, 0, layout.grid.width, layout.grid.height);
  Real* from = field + layout.index(member, {});
  Real* to = pass.out + layout.index(member, {});
  while (true) {
    if (matters && must_read) sources.read(rows, from, layout.pitch);
    holds ? step_square<true>(rows, k, held, pass.zero, depth)
          : step_square<false>(rows, k, held, pass.zero, depth);
    const bool is_last = --passes == 0;
    if (x >= box.x && x < box.x + box.width && (is_last || !is_deep)) {
#pragma unroll
      for (int row = 0; row < kBlockWarpRows; ++row) {
        const bool wanted = y + row >= box.y && y + row < box.y + box.height;
#pragma unroll
        for (int cell = 0; cell < kBlockLaneCells; cell += kTexelCells<Real>)
          store_texel_if(wanted, to + (y + row) * layout.pitch + x + cell, rows[row] + cell);
      }
    }
    if (is_last) return;
    cooperative_groups::this_grid().sync();
    Real* const written = to;
    to = from;
    from = written;
    must_read = !is_own;
  }
}

}  // namespace gridkiln::heat
