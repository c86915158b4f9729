#include "kernels/heat/tiling.hpp"

#include <algorithm>
#include <string>

#include "kernels/device/device.hpp"

namespace gridkiln::heat {
namespace {

/// Equal tiles end no sooner than the slowest of the last wave, so they are kept this short.
constexpr int kEqualTileRows = 256;

/// Tall tiles repeat the fewest margins, and low ones even out the end of a pass. So where equal tiles would
/// take several waves, whole waves of tall tiles take most of the rows, and low ones the rest.
constexpr int kTallFromCost = 3 * kEqualTileRows;
constexpr int kTallPercent = 84;
constexpr int kLowTileRows = 144;

int warp_cells(int cell_bytes) { return kWarpSize * kStripLaneBytes / cell_bytes; }

/// The tiles that the GPU works on at once.
std::int64_t wave_of(const Tiling& tiling, int cell_bytes, GpuShape gpu) {
  return std::int64_t{gpu.multiprocessors} *
         (gpu.strips_each * kWarpSize / strip_threads(tiling, cell_bytes));
}

/// The rows that the busiest warp slot walks through: equal tiles run in waves, and each repeats its margin.
std::int64_t strip_cost(const Tiling& tiling, int cell_bytes, GpuShape gpu) {
  return divide_up(tiling.count, wave_of(tiling, cell_bytes, gpu)) * (tiling.tile.height + 2 * kStripDepth);
}

Tiling equal_strips(const Layout& layout, int cell_bytes, GpuShape gpu) {
  const auto width = [&](int warps) { return warps * warp_cells(cell_bytes) - 2 * kStripDepth; };
  Tiling best(layout, {width(1), 1});
  for (int warps = 1; warps <= std::min(kStripMaxWarps, gpu.strips_each); warps *= 2) {
    for (int rows = 1; rows <= std::min(kEqualTileRows, layout.grid.height); ++rows) {
      const Tiling candidate(layout, {width(warps), rows});
      if (strip_cost(candidate, cell_bytes, gpu) < strip_cost(best, cell_bytes, gpu)) best = candidate;
    }
  }
  return best;
}

}  // namespace

Tiling strip_tiling(const Layout& layout, int cell_bytes, GpuShape gpu) {
  const Tiling equal = equal_strips(layout, cell_bytes, gpu);
  if (layout.members > 1 || strip_cost(equal, cell_bytes, gpu) < kTallFromCost) return equal;

  const std::int64_t rows = std::int64_t{layout.grid.height} * kTallPercent / 100;
  const std::int64_t wave = wave_of(equal, cell_bytes, gpu);
  const std::int64_t waves = divide_up(divide_up<std::int64_t>(rows, kStripMaxRows) * equal.across, wave);
  const auto tall = static_cast<int>(waves * wave / equal.across);
  if (tall == 0 || rows < tall) return equal;
  const auto height = static_cast<int>(rows / tall);
  return {layout, {equal.tile.width, height}, tall, std::min(height, kLowTileRows)};
}

int strip_threads(const Tiling& strips, int cell_bytes) {
  return (strips.tile.width + 2 * kStripDepth) * cell_bytes / kStripLaneBytes;
}

Tiling block_tiling(const Layout& layout, int depth) {
  const int side = kBlockSide - 2 * block_margin(depth);
  return {layout, {side, side}};
}

bool strips_are_faster(const Layout& layout, int cell_bytes, GpuShape gpu) {
  // Both are cell updates that one multiprocessor makes for one step.
  const std::int64_t strips = strip_cost(equal_strips(layout, cell_bytes, gpu), cell_bytes, gpu) *
                              gpu.strips_each * warp_cells(cell_bytes);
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

std::vector<Launch> plan_launches(const Layout& layout, const Tiling& tiling, TextureWindows windows,
                                  unsigned max_members) {
  const auto each = static_cast<unsigned>(tiling.across * tiling.down);
  std::vector<Launch> launches;
  for (const TileRange range : tiles_by_window(layout, tiling, windows)) {
    const unsigned end = range.first + range.count;
    for (unsigned first = range.first; first < end;) {
      const unsigned tiles = std::min(end - first, each - first % each);
      const unsigned members = tiles == each ? std::min((end - first) / each, max_members) : 1;
      launches.push_back({range.window, first, tiles, first / each, members});
      first += tiles * members;
    }
  }
  return launches;
}

}  // namespace gridkiln::heat
