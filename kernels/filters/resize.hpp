#pragma once

#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

enum class Fit : std::uint8_t { stretch, inside, cover };
enum class Resampling : std::uint8_t { nearest, box, linear, cubic, lanczos };

/// Either a scale, or one side or both. Sides that follow from them round to the nearest, and to at least 1.
struct SizeRequest {
  std::optional<int> width;
  std::optional<int> height;
  std::optional<double> scale;
  Fit fit = Fit::stretch;
};

GridSize requested_size(GridSize size, const SizeRequest& request);

/// With Pillow's weights. `nearest` only moves samples, and keeps the form of alpha.
Image resize(Workspace& workspace, Image image, const SizeRequest& request, Resampling resampling);

}  // namespace gridkiln::filters
