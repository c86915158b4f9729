#pragma once

#include "runner/formats/image/raster.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// Relative to the output folder. The frame's time, padded with zeros so that names sort by it.
std::string frame_name(const Recording& recording, std::int64_t state);

/// The size of a coloured frame: the grid's, or its longer side brought down to `max_size`.
ImageSize frame_size(GridSize grid, int max_size);

/// Of final.png. `frames` is the range that the frames share.
TemperatureRange final_range(const Recording& recording, TemperatureRange frames, const FieldSummary& last);

Raster colour_frame(const Field& field, Colormap colormap, TemperatureRange range, int max_size);

}  // namespace gridkiln
