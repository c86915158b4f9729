#pragma once

// The kernel for small grids, which have too few rows to keep strips busy, and for passes of any other
// depth. A block keeps a square in registers, and its warps trade their outer rows through shared memory.
#include "kernels/heat/early_launch.cuh"
#include "kernels/heat/lane_update.cuh"

namespace gridkiln::heat {

template <class Real>
using BlockRows = Real[kBlockWarpRows][kBlockLaneCells];

template <bool Holding, class Real>
__device__ __forceinline__ void step_rows(BlockRows<Real>& rows, const Real (&above)[kBlockLaneCells],
                                          const Real (&below)[kBlockLaneCells], Real k,
                                          const HeldBits<kBlockWarpRows>& held) {
  Real north[kBlockLaneCells];
  copy_lane(north, above);
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    Real centre[kBlockLaneCells];
    copy_lane(centre, rows[row]);
    Real south[kBlockLaneCells];
    copy_lane(south, below);
    if (row + 1 < kBlockWarpRows) copy_lane(south, rows[row + 1]);
    // The row's two outermost cells get wrong neighbours, so the valid part narrows by a cell a step.
    const Real west = __shfl_up_sync(kWholeWarp, centre[kBlockLaneCells - 1], 1);
    const Real east = __shfl_down_sync(kWholeWarp, centre[0], 1);
    update_lane<Holding>(rows[row], north, centre, south, west, east, k, held, row);
    copy_lane(north, centre);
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

template <bool Holding, class Real>
__device__ __forceinline__ void step_square(BlockRows<Real>& rows, Real k, HeldBits<kBlockWarpRows> held,
                                            unsigned zero, int depth, OuterRows<Real>& outer) {
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  // Two steps bring the rows back to the same registers.
#pragma unroll 2
  for (int step = 0; step < depth; ++step) {
    copy_lane(outer.tops[warp][lane].cells, rows[0]);
    copy_lane(outer.bottoms[warp][lane].cells, rows[kBlockWarpRows - 1]);
    __syncthreads();
    // The first and last warps get wrong neighbours, which spoils only the margin.
    const auto above = outer.bottoms[larger(warp - 1, 0)][lane];
    const auto below = outer.tops[smaller(warp + 1, kBlockWarps - 1)][lane];
    __syncthreads();
    held.shift(0, zero);  // changes nothing, but keeps the tests inside the loop
    step_rows<Holding>(rows, above.cells, below.cells, k, held);
  }
}

template <class Real>
__global__ void __launch_bounds__(kWarpSize* kBlockWarps)
    step_blocks(const __grid_constant__ PassArguments<Real> pass, int depth) {
  __shared__ OuterRows<Real> outer;

  allow_early_launch();
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  const auto [member, box] = pass.tile();
  const int margin = block_margin(depth);
  const int x = box.x - margin + lane * kBlockLaneCells;
  const int y = box.y - margin + warp * kBlockWarpRows;
  const Real k = pass.k[blockIdx.y];

  BlockRows<Real> rows;
  HeldBits<kBlockWarpRows> held;
  unsigned any_held = 0;
  RowReader<Real> reader = pass.reader(member, x, y);
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    reader.next(rows[row]);
    const std::int64_t bit = pass.layout.index(member, {x, smaller(y + row, box.y + box.height + margin)});
    const unsigned bits = __ldg(pass.held + (bit >> 5)) >> (bit & 31) & 0xfU;
    held.add(row, bits);
    any_held |= bits;
  }
  if (__syncthreads_or(any_held != 0) != 0) {
    step_square<true>(rows, k, held, pass.zero, depth, outer);
  } else {
    step_square<false>(rows, k, held, pass.zero, depth, outer);
  }

  if (x < box.x || x >= box.x + box.width) return;
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    const bool wanted = y + row >= box.y && y + row < box.y + box.height;
#pragma unroll
    for (int cell = 0; cell < kBlockLaneCells; cell += kTexelCells<Real>) {
      store_texel_if(wanted, pass.out + pass.layout.index(member, {x + cell, y + row}), rows[row] + cell);
    }
  }
}

}  // namespace gridkiln::heat
