#pragma once

// How a shape's true outline compares with the staircase of its cells.
#include "kernels/conduction/problem.hpp"
#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

struct Coverage {
  std::int64_t cells = 0;
  double share = 1;  // their area or volume, over that of the shape's part inside the grid
};

/// The shape must cover a cell. One without an outline, or that is too large to be far off, has no cells
/// counted. With a side, only its section there counts.
Coverage coverage_of(const Shape& shape, const Mesh& mesh, std::optional<Side> side = std::nullopt);

/// See conduction::Area::share. Null unless the shape is round or a polygon. `mesh` must outlive it.
decltype(conduction::Area::share) face_share(const Shape& shape, const Mesh& mesh);

}  // namespace gridkiln
