#pragma once

// The kernel for large grids. One warp walks down a strip and keeps the newest rows of every time level
// in registers, so the field crosses the memory bus once for kStripDepth steps.
#include "kernels/heat/lane_update.cuh"

namespace gridkiln::heat {

/// Whether the cells that `tile` reads, or a few beside them, include a held one.
__device__ __forceinline__ bool reads_held_cells(const std::uint32_t* held, const Layout& layout, Tile tile) {
  const int words = (tile.box.width + 2 * kStripDepth + 31) / 32 + 1;
  unsigned found = 0;
  for (int row = threadIdx.x; row < tile.box.height + 2 * kStripDepth; row += kWarpSize) {
    const std::int64_t bit =
        layout.held_bit(tile.member, tile.box.x - kStripDepth, tile.box.y - kStripDepth + row);
    for (int word = 0; word < words; ++word) found |= __ldg(held + (bit >> 5) + word);
  }
  return __any_sync(kWholeWarp, found != 0);
}

template <bool Holding, class Real>
__device__ __forceinline__ void walk_strip(const PassArguments<Real>& pass, Tile tile) {
  constexpr int kCells = kStripLaneBytes / sizeof(Real);
  constexpr int kTexels = kCells / kTexelCells<Real>;
  // Rows take turns as south, centre and north, so after three they are back in the same registers.
  constexpr int kPhases = 3;
  static_assert(kStripDepth * kCells <= 64);

  const Layout& layout = pass.layout;
  const int x = tile.box.x - kStripDepth + static_cast<int>(threadIdx.x) * kCells;
  const int top = tile.box.y - kStripDepth;
  const Real k = pass.k[tile.member];
  RowReader<Real> reader = pass.reader(tile.member, x, top);
  Real* out = pass.out + layout.index(tile.member, x, top - kStripDepth);
  unsigned rows_to_store[kTexels];
#pragma unroll
  for (int part = 0; part < kTexels; ++part) {
    const int first = x + part * kTexelCells<Real>;
    rows_to_store[part] = first >= tile.box.x && first < tile.box.x + tile.box.width ? tile.box.height : 0;
  }
  const std::int64_t held_bit = layout.held_bit(tile.member, x, top);
  const std::uint8_t* held = reinterpret_cast<const std::uint8_t*>(pass.held) + (held_bit >> 3);
  const int held_shift = static_cast<int>(held_bit & 7);

  Real ahead[kPhases][kCells];
  unsigned held_ahead[kPhases] = {};
  const auto fetch = [&](int slot) {
    reader.next(ahead[slot]);
    if (Holding) held_ahead[slot] = __ldg(held);
    held += layout.pitch >> 3;
  };
#pragma unroll
  for (int slot = 0; slot < kPhases; ++slot) fetch(slot);

  std::uint64_t history = 0;  // the held bits of the rows in flight, newest lowest
  Real levels[kStripDepth][kPhases][kCells] = {};
  for (int y = -2 * kStripDepth; y < tile.box.height; y += kPhases) {
#pragma unroll
    for (int phase = 0; phase < kPhases; ++phase) {
      Real row[kCells];
      copy_lane(row, ahead[phase]);
      const unsigned row_held = held_ahead[phase] >> held_shift & ((1U << kCells) - 1);
      fetch(phase);
#pragma unroll
      for (int level = 0; level < kStripDepth; ++level) {
        auto& rows = levels[level];
        copy_lane(rows[phase], row);
        update_lane(
            row, rows[(phase + 1) % kPhases], rows[(phase + 2) % kPhases], rows[phase], k,
            Holding ? static_cast<unsigned>(history >> level * kCells / 32 * 32) >> level * kCells % 32 : 0);
      }
      history = history << kCells | row_held;
#pragma unroll
      for (int part = 0; part < kTexels; ++part) {
        store_texel_if(static_cast<unsigned>(y + phase) < rows_to_store[part], out + part * kTexelCells<Real>,
                       row + part * kTexelCells<Real>);
      }
      out += layout.pitch;
    }
  }
}

template <class Real>
__global__ void __launch_bounds__(kWarpSize, 12)
    step_strips(const __grid_constant__ PassArguments<Real> pass) {
  const Tile tile = pass.tile();
  // Holding costs a third more instructions, and most of a grid is far from any heater.
  if (reads_held_cells(pass.held, pass.layout, tile)) {
    walk_strip<true>(pass, tile);
  } else {
    walk_strip<false>(pass, tile);
  }
}

}  // namespace gridkiln::heat
