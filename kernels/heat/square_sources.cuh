#pragma once

// Where the block kernel finds the cells of its square. It takes ghosts straight from what they stand for,
// since a launch to refresh them would take a fifth of a small grid's pass.
#include "kernels/heat/field_texture.cuh"

namespace gridkiln::heat {

template <class Real>
using BlockRows = Real[kBlockWarpRows][kBlockLaneCells];

/// Lies in shared memory.
template <class Real>
struct SquareSources {
  /// By axis and place in the square: the grid's column or row; or the complement of a fixed edge's Side.
  alignas(16) int places[2][kBlockSide];
  Real temperatures[4];

  /// By the whole block, which must then wait at a barrier. `corner` is the square's first cell.
  __device__ __forceinline__ void find(Cell corner, GridSize grid, const Edges& edges) {
    const int thread = threadIdx.y * kWarpSize + threadIdx.x;
    if (thread >= 2 * kBlockSide) return;
    const int axis = thread / kBlockSide;
    const int side = axis == 0 ? grid.width : grid.height;
    const Edge& low = axis == 0 ? edges.left : edges.top;
    const Edge& high = axis == 0 ? edges.right : edges.bottom;
    int place = smaller((axis == 0 ? corner.x : corner.y) + thread % kBlockSide, side + 2 * kHalo);
    const Edge* const fixed = fold(place, side, low, high);
    places[axis][thread % kBlockSide] = fixed == nullptr ? place : ~(2 * axis + (fixed == &high ? 1 : 0));
    if (thread % kBlockSide < 2)
      temperatures[2 * axis + thread % 2] = static_cast<Real>((thread % 2 == 0 ? low : high).temperature);
  }

  /// Reads this lane's cells from a member's `field`, past the cache that does not see other blocks' writes.
  __device__ __forceinline__ void read(BlockRows<Real>& rows, const Real* field, std::int64_t pitch) const {
    static_assert(kBlockLaneCells == 4);
    const int4 x = reinterpret_cast<const int4*>(places[0])[threadIdx.x];
    const int* const lines = places[1] + threadIdx.y * kBlockWarpRows;
    const int step = x.y - x.x;
    const int first = smaller(x.x, x.w);
    const bool is_run =
        first >= 0 && first % 4 == 0 && abs(step) == 1 && x.z == x.y + step && x.w == x.z + step;
    if (is_run) {
#pragma unroll
      for (int row = 0; row < kBlockWarpRows; ++row) {
        const auto* from = reinterpret_cast<const Texel*>(field + larger(lines[row], 0) * pitch + first);
#pragma unroll
        for (int part = 0; part < kBlockLaneCells / kTexelCells<Real>; ++part) {
          const Texel bits = __ldcg(from + part);
          memcpy(rows[row] + part * kTexelCells<Real>, &bits, sizeof bits);
        }
      }
      if (step < 0) mirror(rows);
    }
    if (is_run && (lines[0] | lines[kBlockWarpRows - 1]) >= 0) return;
    const int columns[]{x.x, x.y, x.z, x.w};
#pragma unroll
    for (int row = 0; row < kBlockWarpRows; ++row) {
#pragma unroll
      for (int i = 0; i < kBlockLaneCells; ++i) {
        const int fixed = columns[i] < 0 ? columns[i] : lines[row];
        rows[row][i] = fixed < 0 ? temperatures[~fixed] : __ldcg(field + lines[row] * pitch + columns[i]);
      }
    }
  }

 private:
  static __device__ __forceinline__ void mirror(BlockRows<Real>& rows) {
#pragma unroll
    for (auto& row : rows) {
      const Real turned[]{row[3], row[2], row[1], row[0]};
      memcpy(row, turned, sizeof turned);
    }
  }
};

}  // namespace gridkiln::heat
