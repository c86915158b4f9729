#pragma once

// How a pass over volumes is cut into columns, each of which one block of a GPU walks along z.
#include "kernels/heat/layout.hpp"

namespace gridkiln::heat {

/// A block has this many warps, of this many rows each; a lane has 16 bytes of a row.
constexpr int kColumnWarps = 8;
constexpr int kColumnWarpRows = 4;
constexpr int kColumnRowBytes = 32 * 16;

/// One texture cannot span a large field, so overlapping windows of whole layers cover it.
constexpr int kMostWindows = 128;

struct Column {
  int member = 0;
  Box box;  // the cells that it writes; it reads kVolumeHalo more on each side
};

struct Columns {
  /// Throws DeviceError if a texture of `texture_cells` cannot span the layers that a column needs.
  Columns(const Layout& layout, int cell_bytes, int multiprocessors, std::int64_t texture_cells);

  GridSize grid;
  GridSize size;
  GridSize counts;  // for one member
  std::int64_t count = 0;
  /// In layers of the layout. Window `i` starts at `i * window_stride`, and serves the columns that start in
  /// that stride.
  int window_stride = 0;
  int window_layers = 0;

  [[nodiscard]] GK_PORTABLE Column operator[](unsigned number) const {
    const int x = static_cast<int>(number % counts.width) * size.width;
    number /= counts.width;
    const int y = static_cast<int>(number % counts.height) * size.height;
    number /= counts.height;
    const int z = static_cast<int>(number % counts.depth) * size.depth;
    return {static_cast<int>(number / counts.depth),
            {x, y, smaller(size.width, grid.width - x), smaller(size.height, grid.height - y), z,
             smaller(size.depth, grid.depth - z)}};
  }
};

}  // namespace gridkiln::heat
