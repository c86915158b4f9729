#include "kernels/conduction/problem.hpp"

#include <algorithm>
#include <limits>

namespace gridkiln::conduction {

double stable_step(GridSize grid, double cell, std::span<const Material> materials,
                   const std::array<Edge, 4>& edges) {
  // At the limit itself a chequered pattern would never fade.
  constexpr double kMargin = 0.9;
  const double best = std::ranges::max(materials, {}, &Material::conductivity).conductivity;
  double step = std::numeric_limits<double>::infinity();
  for (const Material& material : materials) {
    const double resistance = 0.5 / material.conductivity;
    const double to_cell = 1 / (resistance + 0.5 / best);
    const auto along = [&](int cells, const Edge& first, const Edge& last) {
      const double to_first = 1 / (resistance + first.resistance(cell));
      const double to_last = 1 / (resistance + last.resistance(cell));
      return cells == 1 ? to_first + to_last : to_cell + std::max({to_cell, to_first, to_last});
    };
    const double stiffness =
        along(grid.width, edges[kLeft], edges[kRight]) + along(grid.height, edges[kTop], edges[kBottom]);
    if (stiffness > 0) step = std::min(step, kMargin * material.capacity * cell * cell / stiffness);
  }
  return step;
}

}  // namespace gridkiln::conduction
