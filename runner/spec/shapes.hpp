#pragma once

#include <optional>
#include <variant>

#include "kernels/grid/region.hpp"
#include "runner/spec/job.hpp"

namespace gridkiln {

/// The cells with dx² + dy² <= radius², taking the numbers as the decimals that were typed.
struct Circle {
  double x = 0;
  double y = 0;
  double radius = 0;
};

/// A rectangle, which may reach outside the grid; a circle; or the path of a mask image.
using Shape = std::variant<Box, Circle, LocatedPath>;

/// The part inside the grid, if there is one.
std::optional<Box> clip(Box box, GridSize grid);

bool covers_a_cell(Circle circle, GridSize grid);

/// The circle must cover a cell.
Region rasterise(Circle circle, GridSize grid);

}  // namespace gridkiln
