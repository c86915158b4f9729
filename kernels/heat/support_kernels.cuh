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

/// One thread for each cell of the region's box. `held` is null for a heater that is about to let go.
template <class Real>
__global__ void paint_cells(Real* field, std::uint32_t* held, Layout layout, int member, RegionView region,
                            Real temperature) {
  if (thread_number() >= region.box.cells()) return;
  Cell cell = region.box.start_of_row(thread_number() / region.box.width);
  cell.x += static_cast<int>(thread_number() % region.box.width);
  if (!region.has(cell)) return;
  field[layout.index(member, cell)] = temperature;
  if (held != nullptr) set_bit(held, layout.index(member, cell));
}

// The ghost kernels have one thread for each ghost along x, and the members along y.

static __global__ void hold_ghost_cells(std::uint32_t* held, Layout layout, const Edges* edges) {
  if (thread_number() >= layout.ghosts()) return;
  const int member = blockIdx.y;
  const Cell ghost = layout.ghost(thread_number());
  if (is_ghost_held(held, layout, member, edges[member], ghost)) {
    set_bit(held, layout.index(member, ghost));
  }
}

template <class Real>
__global__ void refresh_ghost_cells(Real* field, Layout layout, const Edges* edges) {
  if (thread_number() >= layout.ghosts()) return;
  const int member = blockIdx.y;
  const Cell ghost = layout.ghost(thread_number());
  const GhostSource source = source_of(ghost, layout.grid, edges[member]);
  await_earlier_kernel();
  field[layout.index(member, ghost)] = source.fixed != nullptr ? static_cast<Real>(source.fixed->temperature)
                                                               : field[layout.index(member, source.cell)];
}

/// A pass keeps no inner state, so a block for each probe (along x) and member (along y) steps the probe's
/// neighbourhood by itself, a thread a cell. That reaches one cell less far than the deepest pass. It writes
/// a row of `samples` for each set bit of `sampled`.
template <class Real, int Side, int Layers>
__global__ void __launch_bounds__(Side * Side * Layers)
    trace_probes(const Real* field, const std::uint32_t* held, Layout layout, const Real* k,
                 const Cell* probes, std::uint32_t sampled, Real* samples) {
  __shared__ Real patch[2][Layers][Side][Side];
  const int member = blockIdx.y;
  const std::size_t column = std::size_t{blockIdx.y} * gridDim.x + blockIdx.x;
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int z = threadIdx.z;
  const Cell probe = probes[column];
  const std::int64_t index =
      layout.index(member, {probe.x + x - Side / 2, probe.y + y - Side / 2, probe.z + z - Layers / 2});
  const bool on_rim =
      x == 0 || y == 0 || x == Side - 1 || y == Side - 1 || (Layers > 1 && (z == 0 || z == Layers - 1));
  const bool still = on_rim || is_set(held, index);
  const Real rate = k[member];
  Real value = field[index];
  samples += column;
  for (int level = 0; sampled >> level != 0; ++level) {
    if ((sampled >> level & 1U) != 0 && x == Side / 2 && y == Side / 2 && z == Layers / 2) {
      *samples = value;
      samples += std::size_t{gridDim.x} * gridDim.y;
    }
    auto& all = patch[level % 2];
    auto& now = all[z];
    now[y][x] = value;
    __syncthreads();
    if (still) continue;
    if constexpr (Layers == 1) {
      value = update(value, now[y - 1][x], now[y + 1][x], now[y][x - 1], now[y][x + 1], rate);
    } else {
      value = update(value, now[y - 1][x], now[y + 1][x], now[y][x - 1], now[y][x + 1], all[z - 1][y][x],
                     all[z + 1][y][x], rate);
    }
  }
}

}  // namespace gridkiln::heat
