#pragma once

// The kernel for small grids, which have too few rows to keep strips busy, and for passes of any other
// depth. A block keeps a square in registers, and its warps trade their outer rows through shared memory.
#include "kernels/heat/lane_update.cuh"

namespace gridkiln::heat {

template <class Real>
using BlockRows = Real[kBlockWarpRows][kBlockLaneCells];

template <bool Holding, class Real>
__device__ __forceinline__ void step_rows(BlockRows<Real>& rows, const Real (&above)[kBlockLaneCells],
                                          const Real (&below)[kBlockLaneCells], Real k, unsigned held) {
  Real north[kBlockLaneCells];
  copy_lane(north, above);
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    Real centre[kBlockLaneCells];
    copy_lane(centre, rows[row]);
    Real south[kBlockLaneCells];
    copy_lane(south, below);
    if (row + 1 < kBlockWarpRows) copy_lane(south, rows[row + 1]);
    update_lane(rows[row], north, centre, south, k, Holding ? held >> row * kBlockLaneCells : 0);
    copy_lane(north, centre);
  }
}

template <class Real>
__global__ void __launch_bounds__(kWarpSize* kBlockWarps)
    step_blocks(const __grid_constant__ PassArguments<Real> pass, int depth) {
  struct alignas(sizeof(Texel)) Lane {
    Real cells[kBlockLaneCells];
  };
  __shared__ Lane tops[kBlockWarps][kWarpSize];
  __shared__ Lane bottoms[kBlockWarps][kWarpSize];

  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  const auto [member, box] = pass.tile();
  const int margin = block_margin(depth);
  const int x = box.x - margin + lane * kBlockLaneCells;
  const int y = box.y - margin + warp * kBlockWarpRows;
  const Real k = pass.k[member];

  BlockRows<Real> rows;
  unsigned held = 0;
  RowReader<Real> reader = pass.reader(member, x, y);
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    reader.next(rows[row]);
    const std::int64_t bit = pass.layout.held_bit(member, x, smaller(y + row, box.y + box.height + margin));
    held |= (__ldg(pass.held + (bit >> 5)) >> (bit & 31) & 0xfU) << row * kBlockLaneCells;
  }
  const bool holding = __any_sync(kWholeWarp, held != 0);

  for (int step = 0; step < depth; ++step) {
    copy_lane(tops[warp][lane].cells, rows[0]);
    copy_lane(bottoms[warp][lane].cells, rows[kBlockWarpRows - 1]);
    __syncthreads();
    // The first and last warps get wrong neighbours, which spoils only the margin.
    const Lane above = bottoms[larger(warp - 1, 0)][lane];
    const Lane below = tops[smaller(warp + 1, kBlockWarps - 1)][lane];
    __syncthreads();
    if (holding) {
      step_rows<true>(rows, above.cells, below.cells, k, held);
    } else {
      step_rows<false>(rows, above.cells, below.cells, k, held);
    }
  }

  if (x < box.x || x >= box.x + box.width) return;
#pragma unroll
  for (int row = 0; row < kBlockWarpRows; ++row) {
    const bool wanted = y + row >= box.y && y + row < box.y + box.height;
#pragma unroll
    for (int cell = 0; cell < kBlockLaneCells; cell += kTexelCells<Real>) {
      store_texel_if(wanted, pass.out + pass.layout.index(member, x + cell, y + row), rows[row] + cell);
    }
  }
}

}  // namespace gridkiln::heat
