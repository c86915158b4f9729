#include "runner/jobs/simulation/recording/frames.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/device/parallel.hpp"
#include "kernels/filters/colour_scale.hpp"

namespace gridkiln {
namespace {

bool has_square_cells(const Mesh& mesh, Slice slice) {
  return !mesh.is_graded() && mesh[slice.across()].cell == mesh[slice.down()].cell;
}

template <class Real>
double mean_under(BoxView<Real> cells, Footprint across, Footprint down) {
  if (across.end - across.begin == 1 && down.end - down.begin == 1) return cells[{across.begin, down.begin}];
  const double count =
      1.0 * divide_up(across.end - across.begin, across.step) * divide_up(down.end - down.begin, down.step);
  const double weight = 1 / count;
  double mean = 0;
  std::int64_t empty = 0;
  for (int y = down.begin; y < down.end; y += down.step) {
    const Real* row = &cells[{0, y}];
    for (int x = across.begin; x < across.end; x += across.step) {
      empty += std::isnan(row[x]) ? 1 : 0;
      mean += std::isnan(row[x]) ? 0 : row[x] * weight;
    }
  }
  const double share = 1 - static_cast<double>(empty) / count;
  return share >= 0.5 ? mean / share : std::nan("");
}

/// Calls `use(row, means)` for each row of pixels, in no fixed order.
template <class Use>
void for_each_row_of_means(const Field& plane, const PixelMap& pixels, Use use) {
  const std::vector<Footprint>& rows = pixels.rows;
  const bool is_one_to_one = std::ranges::all_of(pixels.columns, [&](const Footprint& column) {
    return column.begin == &column - pixels.columns.data() && column.end == column.begin + 1;
  });
  for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && rows[end].end - rows[first].begin <= plane.slab_thickness()) ++end;
    const Slab slab = plane.read(rows[first].begin, rows[end - 1].end);
    const std::int64_t cells_a_row = std::max<std::int64_t>(
        slab.box.cells() / static_cast<std::int64_t>(end - first), std::ssize(pixels.columns));
    parallel_ranges(static_cast<std::int64_t>(end - first), row_grain(cells_a_row),
                    [&](std::size_t begin, std::size_t stop) {
                      std::vector<double> means(pixels.columns.size());
                      for (std::size_t row = first + begin; row < first + stop; ++row) {
                        slab.visit([&](auto cells) {
                          const Footprint down = rows[row];
                          if (is_one_to_one && down.end - down.begin == 1)
                            return void(std::copy_n(&cells[{0, down.begin}], means.size(), means.begin()));
                          std::ranges::transform(pixels.columns, means.begin(), [&](Footprint column) {
                            return mean_under(cells, column, down);
                          });
                        });
                        use(row, means);
                      }
                    });
  }
}

}  // namespace

std::string frame_name(const Recording& recording, std::int64_t state) {
  const int places = recording.frame_decimals;
  const auto digits_of = [&](std::int64_t of_state) {
    config::Wide ticks = recording.axes.start_ticks + of_state;
    for (int place = -recording.axes.tick_exponent; place > places; --place) ticks /= 10;
    return fmt::to_string(recording.axes.is_steady ? 0 : ticks);
  };
  std::string digits = digits_of(state);
  const std::size_t width =
      std::max({std::size_t{6} + places, digits_of(recording.snapshots.last).size(), digits.size()});
  digits.insert(0, width - digits.size(), '0');
  if (places > 0) digits.insert(digits.size() - places, ".");
  return std::string(kFramesFolder) + "/" + digits + (recording.colormap ? ".png" : ".tif");
}

PixelMap PixelMap::by_number(GridSize plane, ImageSize size, int most_samples) {
  const auto along = [&](std::int64_t cells, int pixels) {
    std::vector<Footprint> all;
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const auto begin = static_cast<int>(pixel * cells / pixels);
      const auto end = static_cast<int>((pixel + 1) * cells / pixels);
      all.push_back({begin, end, 1 + (end - begin - 1) / most_samples});
    }
    return all;
  };
  return {along(plane.width, std::min(size.width, plane.width)),
          along(plane.height, std::min(size.height, plane.height))};
}

PixelMap PixelMap::by_place(const Mesh& mesh, Slice slice, ImageSize size) {
  const auto along = [](const MeshAxis& axis, int pixels) {
    std::vector<Footprint> all;
    for (int pixel = 0; pixel < pixels; ++pixel) {
      const int cell = axis.cell_at(axis.origin + axis.extent() / (2 * pixels) * (2 * pixel + 1));
      all.push_back({cell, cell + 1});
    }
    return all;
  };
  return {along(mesh[slice.across()], size.width), along(mesh[slice.down()], size.height)};
}

PixelMap PixelMap::of(const Mesh& mesh, Slice slice, ImageSize size, int most_samples) {
  return has_square_cells(mesh, slice) ? by_number(slice.size(mesh.grid), size, most_samples)
                                       : by_place(mesh, slice, size);
}

ImageSize frame_size(const Mesh& mesh, Slice slice, int max_size) {
  const MeshAxis& across = mesh[slice.across()];
  const MeshAxis& down = mesh[slice.down()];
  Length pixel = across.width(0);
  for (const MeshAxis* axis : {&across, &down}) {
    for (int cell = 0; cell < (axis->faces ? axis->count : 1); ++cell)
      pixel = std::min(pixel, axis->width(cell));
  }
  const Length longer = divide_up(std::max(across.extent(), down.extent()), pixel);
  const auto side = [&](const MeshAxis& axis) {
    const Length pixels = divide_up(axis.extent(), pixel);
    return std::max(
        1, static_cast<int>(longer <= max_size ? pixels : (pixels * max_size + longer / 2) / longer));
  };
  return {side(across), side(down)};
}

TemperatureRange final_range(const Recording& recording, TemperatureRange frames, const FieldSummary& last) {
  return recording.final_spans_itself ? TemperatureRange{last.min, last.max} : frames;
}

Field averaged(const Field& plane, const PixelMap& pixels) {
  Field small({pixels.size().width, pixels.size().height}, Precision::float64);
  auto* cells = static_cast<double*>(small.whole().cells);
  for_each_row_of_means(plane, pixels, [&](std::size_t row, std::span<const double> means) {
    std::ranges::copy(means, cells + row * means.size());
  });
  return small;
}

Raster colour_frame(const Field& plane, const PixelMap& pixels, Colormap colormap, TemperatureRange range,
                    std::vector<std::uint8_t> spare) {
  Raster frame({.size = pixels.size(), .channels = 3, .colours = 3}, std::move(spare));
  const bool has_white = colormap == Colormap::gray || colormap == Colormap::classic;
  const Rgb empty = has_white ? Rgb{0.7F, 0.8F, 0.9F} : Rgb{1, 1, 1};
  const ColourScale scale(colormap, range[0], range[1], empty);
  for_each_row_of_means(plane, pixels, [&](std::size_t row, std::span<const double> means) {
    scale(means, &frame.bytes[row * means.size() * 3]);
  });
  return frame;
}

}  // namespace gridkiln
