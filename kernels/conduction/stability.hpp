#pragma once

#include <span>

#include "kernels/conduction/problem.hpp"

namespace gridkiln::conduction {

/// In seconds, an explicit step that makes every new temperature a weighted mean of old ones, wherever the
/// materials lie. Infinite if no heat can be conducted.
double stable_step(GridSize grid, double cell, std::span<const Material> materials,
                   const std::array<Edge, 4>& edges);

}  // namespace gridkiln::conduction
