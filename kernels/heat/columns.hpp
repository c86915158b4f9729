#pragma once

// How a pass over volumes is cut into columns, each of which one block of a GPU walks along z.
#include "kernels/heat/layout.hpp"

namespace gridkiln::heat {

/// A block has this many warps, of this many rows each; a lane has 16 bytes of a row.
constexpr int kColumnWarps = 8;
constexpr int kColumnWarpRows = 4;
constexpr int kColumnLanes = 32;
constexpr int kColumnLaneBytes = 16;
constexpr int kBandRows = kColumnWarps * kColumnWarpRows - 2 * kVolumeHalo;

/// One texture cannot span a large field, so overlapping windows of whole layers cover it.
constexpr int kMostWindows = 128;

struct ColumnLane {
  int member = 0;
  Box box;              // it reads kVolumeHalo more along y and z
  bool stores = false;  // or else it is only there for its neighbours
};

/// A layer is cut into bands of rows, which are laid end to end with their ghosts. Columns take stretches of
/// that line, so that no lanes idle at the end of a row.
struct Columns {
  /// Throws DeviceError if a texture of `texture_cells` cannot span the layers that a column needs.
  Columns(const Layout& layout, int cell_bytes, int multiprocessors, std::int64_t texture_cells,
          bool has_heaters);

  GridSize grid;
  int lane_cells = 0;
  int margin_lanes = 0;
  int band_lanes = 0;
  int bands = 0;
  int across = 0;  // columns in a layer
  int layers = 0;  // of a column
  int parts = 0;   // along z
  std::int64_t count = 0;
  /// In layers of the layout. Window `i` starts at `i * window_stride`, and serves the columns that start in
  /// that stride.
  int window_stride = 0;
  int window_layers = 0;

  [[nodiscard]] GK_PORTABLE ColumnLane lane(unsigned number, int lane) const {
    const int place = static_cast<int>(number % across) * (kColumnLanes - 2 * margin_lanes) + lane;
    const int band = place / band_lanes;
    const int x = (place % band_lanes - margin_lanes) * lane_cells;
    const int y = smaller(band, bands - 1) * kBandRows;
    const int z = static_cast<int>(number / across % parts) * layers;
    return {static_cast<int>(number / across / parts),
            {x, y, lane_cells, smaller(int{kBandRows}, grid.height - y), z, smaller(layers, grid.depth - z)},
            band < bands && x >= 0 && x < grid.width && lane >= margin_lanes &&
                lane < kColumnLanes - margin_lanes};
  }
};

}  // namespace gridkiln::heat
