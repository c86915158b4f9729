#include "kernels/heat/columns.hpp"

#include <algorithm>
#include <limits>

#include "kernels/device/device.hpp"

namespace gridkiln::heat {

Columns::Columns(const Layout& layout, int cell_bytes, int multiprocessors, std::int64_t texture_cells)
    : grid(layout.grid),
      size{kColumnRowBytes / cell_bytes - 2 * kVolumeHalo, kColumnWarps * kColumnWarpRows - 2 * kVolumeHalo},
      counts{divide_up(grid.width, size.width), divide_up(grid.height, size.height)} {
  constexpr int kAlignedLayers = 4;  // any such number of layers is a multiple of a texture's alignment
  constexpr int kMostParts = 512;
  const std::int64_t all = divide_up(layout.rows() * layout.pitch, layout.layer());
  window_layers = static_cast<int>(std::min(all, texture_cells / layout.layer()));
  const bool needs_windows = window_layers < all;
  window_stride = needs_windows ? window_layers / 2 / kAlignedLayers * kAlignedLayers : window_layers;
  const int longest = needs_windows ? window_layers - window_stride - 2 * kVolumeHalo : grid.depth;
  if (longest < 1 || window_stride < 1 || all > std::int64_t{kMostWindows} * window_stride)
    throw DeviceError("the grid's layers are too large for this GPU's textures; make z its longest side");

  // A multiprocessor holds one block. More parts along z fill the last wave, but each repeats its margins.
  const std::int64_t across = counts.cells() * layout.members;
  const int fewest = divide_up(grid.depth, longest);
  std::int64_t best = std::numeric_limits<std::int64_t>::max();
  for (int parts = fewest; parts <= std::min(grid.depth, fewest + kMostParts); ++parts) {
    const int layers = divide_up(grid.depth, parts);
    const std::int64_t waves =
        divide_up<std::int64_t>(across * divide_up(grid.depth, layers), multiprocessors);
    if (const std::int64_t time = waves * (layers + 3 * kVolumeHalo); time < best) {
      best = time;
      size.depth = layers;
    }
  }
  counts.depth = divide_up(grid.depth, size.depth);
  count = counts.cells() * layout.members;
}

}  // namespace gridkiln::heat
