#pragma once

#include <array>
#include <optional>

namespace gridkiln::report {

/// Of a result that follows limit + constant · cell^order.
struct Convergence {
  double order;
  double limit;
};

/// Richardson's extrapolation from three pairs of a cell and a result, the finest first, in any ratios.
/// Nothing if the results swing, or do not settle as the cell shrinks.
std::optional<Convergence> extrapolate(const std::array<std::array<double, 2>, 3>& points);

}  // namespace gridkiln::report
