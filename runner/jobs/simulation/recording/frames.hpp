#pragma once

#include <climits>

#include "runner/formats/image/raster.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// Relative to the output folder. The frame's time, padded with zeros so that names sort by it.
std::string frame_name(const Recording& recording, std::int64_t state);

/// The cells along one axis whose mean a pixel shows.
struct Footprint {
  int begin = 0;
  int end = 0;
  int step = 1;
};

struct PixelMap {
  std::vector<Footprint> columns;
  std::vector<Footprint> rows;

  /// Shares out the cells by their numbers. A pixel looks at no more than `most_samples` along each axis.
  static PixelMap by_number(GridSize plane, ImageSize size, int most_samples = INT_MAX);
  /// Each pixel shows the cell at its centre.
  static PixelMap by_place(const Mesh& mesh, Slice slice, ImageSize size);
  /// Whichever is true to scale. It has fewer pixels than `size` if there are fewer square cells.
  static PixelMap of(const Mesh& mesh, Slice slice, ImageSize size, int most_samples = INT_MAX);

  [[nodiscard]] ImageSize size() const {
    return {static_cast<int>(columns.size()), static_cast<int>(rows.size())};
  }
};

/// The size of a coloured frame: true to scale, with a pixel for the smallest cell unless its longer side
/// would then exceed `max_size`.
ImageSize frame_size(const Mesh& mesh, Slice slice, int max_size);

/// Of final.png. `frames` is the range that the frames share.
TemperatureRange final_range(const Recording& recording, TemperatureRange frames, const FieldSummary& last);

/// The pixels' means, as doubles. One is NaN if most of its cells are.
Field averaged(const Field& plane, const PixelMap& pixels);

/// Uses the memory of `spare`, which is an earlier frame's.
Raster colour_frame(const Field& plane, const PixelMap& pixels, Colormap colormap, TemperatureRange range,
                    std::vector<std::uint8_t> spare = {});

}  // namespace gridkiln
