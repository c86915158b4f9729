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

/// Tiles over every member, row by row, clipped at the right and the bottom.
struct Tiling {
  GridSize grid;
  GridSize tile;
  int tall = 0;        // rows of tiles that have the full height
  int low_height = 0;  // of the tiles below them
  int across = 0;
  int down = 0;
  std::int64_t count = 0;

  Tiling(const Layout& layout, GridSize tile_size) : Tiling(layout, tile_size, 0, tile_size.height) {}

  /// The tall tiles must fit in the grid, and the others must be no taller.
  Tiling(const Layout& layout, GridSize tile_size, int tall_rows, int height_below)
      : grid(layout.grid),
        tile(tile_size),
        tall(tall_rows),
        low_height(height_below),
        across(divide_up(grid.width, tile.width)),
        down(tall + divide_up(grid.height - tall * tile.height, low_height)),
        count(std::int64_t{across} * down * layout.members) {}

  [[nodiscard]] GK_PORTABLE Tile operator[](unsigned number) const {
    const int x = static_cast<int>(number % across) * tile.width;
    const int row = static_cast<int>(number / across % down);
    const int y = smaller(row, tall) * tile.height + larger(row - tall, 0) * low_height;
    const int height = row < tall ? tile.height : smaller(low_height, grid.height - y);
    return {static_cast<int>(number / across / down), {x, y, smaller(tile.width, grid.width - x), height}};
  }
};

constexpr int kWarpSize = 32;

/// The strip kernel: steps a pass, bytes of a row that a lane holds, and the most warps and rows of a tile.
constexpr int kStripDepth = kHalo;
constexpr int kStripLaneBytes = 16;
constexpr int kStripMaxWarps = 4;
constexpr int kStripMaxRows = 1024;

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
/// The threads of a block that works on a tile of `strips`.
int strip_threads(const Tiling& strips, int cell_bytes);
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

/// Consecutive tiles as a grid of blocks: `tiles_each` along x, for each of `members` along y.
struct Launch {
  std::int64_t window = 0;
  unsigned first_tile = 0;
  unsigned tiles_each = 0;
  unsigned first_member = 0;
  unsigned members = 0;
};

/// Covers every tile once.
std::vector<Launch> plan_launches(const Layout& layout, const Tiling& tiling, TextureWindows windows,
                                  unsigned max_members);

}  // namespace gridkiln::heat
