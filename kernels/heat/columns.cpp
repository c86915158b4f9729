#include "kernels/heat/columns.hpp"

#include <algorithm>
#include <limits>

#include "kernels/device/device.hpp"

namespace gridkiln::heat {

Columns::Columns(const Layout& layout, int cell_bytes, int multiprocessors, std::int64_t texture_cells,
                 bool has_heaters)
    : grid(layout.grid),
      lane_cells(kColumnLaneBytes / cell_bytes),
      margin_lanes(kVolumeHalo / lane_cells),
      band_lanes(round_up(divide_up(grid.width, lane_cells) + 2 * margin_lanes, 2)),
      bands(divide_up(grid.height, kBandRows)) {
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
  across = divide_up(bands * band_lanes - 2 * margin_lanes, kColumnLanes - 2 * margin_lanes);
  const std::int64_t in_a_part = std::int64_t{across} * layout.members;
  // Columns that meet a heater are slower, and it takes many waves to even that out.
  constexpr int kWavesToEvenOut = 10;
  constexpr int kLowestWorthIt = 40;
  const auto even = std::min<std::int64_t>(
      divide_up<std::int64_t>(kWavesToEvenOut * multiprocessors, in_a_part), grid.depth / kLowestWorthIt);
  const int fewest = std::max(divide_up(grid.depth, longest), has_heaters ? static_cast<int>(even) : 1);
  std::int64_t best = std::numeric_limits<std::int64_t>::max();
  for (int tried = fewest; tried <= std::min(grid.depth, fewest + kMostParts); ++tried) {
    const int length = divide_up(grid.depth, tried);
    const std::int64_t waves =
        divide_up<std::int64_t>(in_a_part * divide_up(grid.depth, length), multiprocessors);
    if (const std::int64_t time = waves * (length + 3 * kVolumeHalo); time < best) {
      best = time;
      layers = length;
    }
  }
  parts = divide_up(grid.depth, layers);
  count = in_a_part * parts;
}

}  // namespace gridkiln::heat
