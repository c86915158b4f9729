#pragma once

// The small kernels around a pass: heaters, ghosts and probes.
#include "kernels/heat/early_launch.cuh"
#include "kernels/heat/layout.hpp"
#include "kernels/heat/update.hpp"

namespace gridkiln::heat {

constexpr int kSupportThreads = 256;

__device__ __forceinline__ std::int64_t thread_number() {
  return std::int64_t{blockIdx.x} * kSupportThreads + threadIdx.x;
}

__device__ __forceinline__ void set_bit(std::uint32_t* words, std::int64_t bit) {
  atomicOr(words + bit / 32, 1U << bit % 32);
}

/// One thread for each cell of `box`. `held` is null for a heater that is about to let go.
template <class Real>
__global__ void paint_cells(Real* field, std::uint32_t* held, Layout layout, int member, Box box,
                            const std::uint8_t* bitmap, Real temperature) {
  const std::int64_t row = thread_number() / box.width;
  const auto column = static_cast<int>(thread_number() % box.width);
  if (row >= box.height || !box.has(bitmap, column, static_cast<int>(row))) return;
  const Cell cell{box.x + column, box.y + static_cast<int>(row)};
  field[layout.index(member, cell.x, cell.y)] = temperature;
  if (held != nullptr) set_bit(held, layout.held_bit(member, cell.x, cell.y));
}

// The ghost kernels have one thread for each ghost along x, and the members along y.

static __global__ void hold_ghost_cells(std::uint32_t* held, Layout layout, const Edges* edges) {
  if (thread_number() >= layout.ghosts()) return;
  const int member = blockIdx.y;
  const Cell ghost = layout.ghost(thread_number());
  if (is_ghost_held(held, layout, member, edges[member], ghost)) {
    set_bit(held, layout.held_bit(member, ghost.x, ghost.y));
  }
}

template <class Real>
__global__ void refresh_ghost_cells(Real* field, Layout layout, const Edges* edges) {
  if (thread_number() >= layout.ghosts()) return;
  const int member = blockIdx.y;
  const Cell ghost = layout.ghost(thread_number());
  const GhostSource source = source_of(ghost, layout.grid, edges[member]);
  await_earlier_kernel();
  field[layout.index(member, ghost.x, ghost.y)] =
      source.fixed != nullptr ? static_cast<Real>(source.fixed->temperature)
                              : field[layout.index(member, source.cell.x, source.cell.y)];
}

/// A probe's neighbourhood reaches one cell less far than the deepest pass.
constexpr int kProbeSide = 2 * kHalo - 1;

/// A pass keeps no inner state, so a block for each probe (along x) and member (along y) steps the probe's
/// neighbourhood by itself, a thread a cell. It writes a row of `samples` for each set bit of `sampled`.
template <class Real>
__global__ void __launch_bounds__(kProbeSide* kProbeSide)
    trace_probes(const Real* field, const std::uint32_t* held, Layout layout, const Real* k,
                 const Cell* probes, std::uint32_t sampled, Real* samples) {
  __shared__ Real patch[2][kProbeSide][kProbeSide];
  const int member = blockIdx.y;
  const std::size_t column = std::size_t{blockIdx.y} * gridDim.x + blockIdx.x;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const Cell cell{probes[column].x + x - kProbeSide / 2, probes[column].y + y - kProbeSide / 2};
  const bool on_rim = x == 0 || y == 0 || x == kProbeSide - 1 || y == kProbeSide - 1;
  const bool still = on_rim || is_set(held, layout.held_bit(member, cell.x, cell.y));
  const Real rate = k[member];
  Real value = field[layout.index(member, cell.x, cell.y)];
  samples += column;
  for (int level = 0; sampled >> level != 0; ++level) {
    if ((sampled >> level & 1U) != 0 && x == kProbeSide / 2 && y == kProbeSide / 2) {
      *samples = value;
      samples += std::size_t{gridDim.x} * gridDim.y;
    }
    auto& now = patch[level % 2];
    now[y][x] = value;
    __syncthreads();
    if (!still) value = update(value, now[y - 1][x], now[y + 1][x], now[y][x - 1], now[y][x + 1], rate);
  }
}

}  // namespace gridkiln::heat
