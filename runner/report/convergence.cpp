#include "runner/report/convergence.hpp"

#include <cmath>

namespace gridkiln::report {

std::optional<Convergence> extrapolate(const std::array<std::array<double, 2>, 3>& points) {
  const auto& [fine, middle, coarse] = points;
  const auto error = [&](double cell, double order) { return std::pow(cell / points[0][0], order); };
  // It grows with the order.
  const auto ratio_of_changes = [&](double order) {
    return (error(points[2][0], order) - error(points[1][0], order)) / (error(points[1][0], order) - 1);
  };
  const double seen = (coarse[1] - middle[1]) / (middle[1] - fine[1]);
  double low = 0.1;
  double high = 10;
  const bool settles = ratio_of_changes(low) < seen && seen < ratio_of_changes(high);
  if (!settles) return std::nullopt;
  while (high - low > 1e-12) (ratio_of_changes((low + high) / 2) < seen ? low : high) = (low + high) / 2;
  return Convergence{low, fine[1] - (middle[1] - fine[1]) / (error(middle[0], low) - 1)};
}

}  // namespace gridkiln::report
