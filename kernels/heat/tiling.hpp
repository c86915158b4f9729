#pragma once

// How a pass is cut into tiles, and which GPU kernel takes it. All of it runs on the host too.
#include <cstdint>
#include <vector>

#include "kernels/heat/layout.hpp"

namespace gridkiln::heat {

struct Tile {
  int member = 0;
  Box box;  // the cells that it writes; it reads a margin around them
};

/// Equal tiles over every member, clipped at the right and the bottom.
struct Tiling {
  GridSize grid;
  GridSize tile;
  int across = 0;
  int down = 0;
  std::int64_t count = 0;

  Tiling(const Layout& layout, GridSize tile_size)
      : grid(layout.grid),
        tile(tile_size),
        across(divide_up(grid.width, tile.width)),
        down(divide_up(grid.height, tile.height)),
        count(std::int64_t{across} * down * layout.members) {}

  [[nodiscard]] GK_PORTABLE Tile operator[](unsigned number) const {
    const int x = static_cast<int>(number % across) * tile.width;
    const int y = static_cast<int>(number / across % down) * tile.height;
    return {static_cast<int>(number / across / down),
            {x, y, smaller(tile.width, grid.width - x), smaller(tile.height, grid.height - y)}};
  }
};

constexpr int kWarpSize = 32;

/// The strip kernel: steps a pass, bytes of a row that a lane holds, and the most rows that a tile has.
constexpr int kStripDepth = 12;
constexpr int kStripLaneBytes = 16;
constexpr int kStripMaxRows = 224;

/// The block kernel: cells of a row that a lane holds, rows that a warp holds, and warps a block.
constexpr int kBlockLaneCells = 4;
constexpr int kBlockWarpRows = 8;
constexpr int kBlockWarps = 16;
constexpr int kBlockSide = kWarpSize * kBlockLaneCells;
static_assert(kBlockSide == kBlockWarps * kBlockWarpRows);

/// The block kernel's margin: whole lanes, so that fetches and stores stay aligned.
GK_PORTABLE int block_margin(int depth) { return round_up(depth, kBlockLaneCells); }

struct GpuShape {
  int multiprocessors = 0;
  int strips_each = 0;  // warps of the strip kernel that one multiprocessor holds
};

Tiling strip_tiling(const Layout& layout, int cell_bytes, GpuShape gpu);
Tiling block_tiling(const Layout& layout, int depth);
bool strips_are_faster(const Layout& layout, int cell_bytes, GpuShape gpu);

/// One texture cannot span a large field, so overlapping windows cover it. Window `i` starts at row
/// `i * stride`, and a tile is read through the window in which its halo starts.
struct TextureWindows {
  std::int64_t stride = 0;
  std::int64_t rows = 0;
};

/// `max_cells` is what one texture can span. Throws DeviceError if a tile's rows do not fit in one.
TextureWindows texture_windows(const Layout& layout, std::int64_t max_cells);

struct TileRange {
  std::int64_t window = 0;
  unsigned first = 0;
  unsigned count = 0;
};

std::vector<TileRange> tiles_by_window(const Layout& layout, const Tiling& tiling, TextureWindows windows);

}  // namespace gridkiln::heat
