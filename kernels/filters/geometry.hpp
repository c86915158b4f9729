#pragma once

// Except for rotation by other than right angles, these only move samples, and keep the form of alpha.
#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Without `x` or `y`, it is centred along that axis, rounding to the left or top.
Image crop(Workspace& workspace, Image image, std::optional<int> x, std::optional<int> y, GridSize size);

struct Margins {
  int left;
  int right;
  int top;
  int bottom;
};

GridSize padded_size(GridSize size, const Margins& margins);
Image pad(Workspace& workspace, Image image, const Margins& margins, Border border);

/// The coordinate that is reversed.
enum class Axis : std::uint8_t { x, y };

Image flip(Workspace& workspace, Image image, Axis axis);

GridSize rotated_size(GridSize size, double degrees);

/// Clockwise, onto a canvas that holds all of the image. Other than right angles are bilinear.
Image rotate(Workspace& workspace, Image image, double degrees, Border border);

}  // namespace gridkiln::filters
