#include "runner/jobs/simulation/recording/frames.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

/// Where pixel `index` of `pixels` starts among `cells`.
int first_cell(std::int64_t index, int pixels, int cells) { return static_cast<int>(index * cells / pixels); }

/// The mean of the cells under each pixel of row `row`.
template <class Real>
void average_row(const Real* cells, GridSize grid, ImageSize frame, std::int64_t row,
                 std::vector<double>& means) {
  const int top = first_cell(row, frame.height, grid.height);
  const int bottom = first_cell(row + 1, frame.height, grid.height);
  if (frame == picture_size(grid)) {
    std::copy_n(cells + row * grid.width, grid.width, means.begin());
    return;
  }
  for (int column = 0, left = 0; column < frame.width; ++column) {
    const int right = first_cell(column + 1, frame.width, grid.width);
    const double weight = 1 / (static_cast<double>(right - left) * (bottom - top));
    double mean = 0;
    for (std::int64_t y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) mean += cells[y * grid.width + x] * weight;
    }
    means[column] = mean;
    left = right;
  }
}

}  // namespace

std::string frame_name(const Recording& recording, std::int64_t state) {
  const int places = recording.frame_decimals;
  const auto digits_of = [&](std::int64_t ticks) {
    for (int place = -recording.axes.tick_exponent; place > places; --place) ticks /= 10;
    return std::to_string(recording.axes.is_steady ? 0 : ticks);
  };
  std::string digits = digits_of(state);
  const std::size_t width =
      std::max({std::size_t{6} + places, digits_of(recording.snapshots.last).size(), digits.size()});
  digits.insert(0, width - digits.size(), '0');
  if (places > 0) digits.insert(digits.size() - places, ".");
  return std::string(kFramesFolder) + "/" + digits + (recording.colormap ? ".png" : ".tif");
}

ImageSize frame_size(GridSize grid, int max_size) {
  const std::int64_t longer = std::max(grid.width, grid.height);
  if (longer <= max_size) return picture_size(grid);
  const auto shrink = [&](std::int64_t side) {
    return std::max(1, static_cast<int>((side * max_size + longer / 2) / longer));
  };
  return {shrink(grid.width), shrink(grid.height)};
}

TemperatureRange final_range(const Recording& recording, TemperatureRange frames, const FieldSummary& last) {
  return recording.final_spans_itself ? TemperatureRange{last.min, last.max} : frames;
}

Raster colour_frame(const Field& field, Colormap colormap, TemperatureRange range, int max_size) {
  const ImageSize size = frame_size(field.grid(), max_size);
  Raster frame({.size = size, .channels = 3, .colours = 3});
  // Halves, because the span of two finite numbers need not be finite.
  const double low = range[0] / 2;
  const double span = range[1] / 2 - low;
  const Palette palette{colormap, colormap_table(colormap).data()};
  parallel_ranges(size.height, row_grain(field.grid().width), [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> means(size.width);
    for (std::int64_t row = begin; row < end; ++row) {
      field.visit([&](const auto* cells) { average_row(cells, field.grid(), size, row, means); });
      std::uint8_t* out = &frame.bytes[row * size.width * 3];
      for (const double mean : means) {
        const Rgb colour =
            palette(span > 0 ? static_cast<float>(std::clamp((mean / 2 - low) / span, 0.0, 1.0)) : 0.0F);
        for (const float part : {colour.red, colour.green, colour.blue})
          *out++ = static_cast<std::uint8_t>(quantise(part, 255));
      }
    }
  });
  return frame;
}

}  // namespace gridkiln
