#include "kernels/heat/tiling.hpp"

#include <algorithm>
#include <string>

#include "kernels/device/device.hpp"

namespace gridkiln::heat {
namespace {

int strip_cells(int cell_bytes) { return kWarpSize * kStripLaneBytes / cell_bytes; }

/// The rows that the busiest warp slot walks through: tiles run in waves, and each repeats its margin.
std::int64_t strip_cost(const Tiling& tiling, GpuShape gpu) {
  const std::int64_t waves = divide_up(tiling.count, std::int64_t{gpu.multiprocessors} * gpu.strips_each);
  return waves * (tiling.tile.height + 2 * kStripDepth);
}

}  // namespace

Tiling strip_tiling(const Layout& layout, int cell_bytes, GpuShape gpu) {
  const int width = strip_cells(cell_bytes) - 2 * kStripDepth;
  Tiling best(layout, {width, 1});
  for (int rows = 2; rows <= std::min(kStripMaxRows, layout.grid.height); ++rows) {
    const Tiling candidate(layout, {width, rows});
    if (strip_cost(candidate, gpu) < strip_cost(best, gpu)) best = candidate;
  }
  return best;
}

Tiling block_tiling(const Layout& layout, int depth) {
  const int side = kBlockSide - 2 * block_margin(depth);
  return {layout, {side, side}};
}

bool strips_are_faster(const Layout& layout, int cell_bytes, GpuShape gpu) {
  // Both are cell updates that one multiprocessor makes for one step.
  const std::int64_t strips =
      strip_cost(strip_tiling(layout, cell_bytes, gpu), gpu) * gpu.strips_each * strip_cells(cell_bytes);
  const std::int64_t blocks =
      divide_up<std::int64_t>(block_tiling(layout, kHalo).count, gpu.multiprocessors) * kBlockSide *
      kBlockSide;
  return strips < blocks;
}

TextureWindows texture_windows(const Layout& layout, std::int64_t max_cells) {
  const std::int64_t rows = max_cells / layout.pitch;
  if (rows >= layout.rows()) return {layout.rows(), layout.rows()};
  const std::int64_t overlap = std::min(kStripMaxRows, layout.grid.height) + 2 * kHalo;
  // Four rows make a multiple of the 512 bytes that a texture's start is aligned to.
  const std::int64_t stride = (rows - overlap) / 4 * 4;
  if (stride <= 0) {
    throw DeviceError("a grid " + std::to_string(layout.grid.width) +
                      " cells wide is beyond this GPU's textures; swap its sides or use --device cpu");
  }
  return {stride, rows};
}

std::vector<TileRange> tiles_by_window(const Layout& layout, const Tiling& tiling, TextureWindows windows) {
  if (windows.stride >= layout.rows()) return {{0, 0, static_cast<unsigned>(tiling.count)}};
  std::vector<TileRange> ranges;
  for (unsigned first = 0; first < tiling.count; first += tiling.across) {
    const Tile tile = tiling[first];
    const std::int64_t window = layout.row(tile.member, tile.box.y - kHalo) / windows.stride;
    if (ranges.empty() || ranges.back().window != window) ranges.push_back({window, first, 0});
    ranges.back().count += tiling.across;
  }
  return ranges;
}

}  // namespace gridkiln::heat
