#pragma once

// Filters that depend on the values of a whole page: of all its colours together, where they are finite.
#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Without a level, Otsu's method finds one.
Image threshold(Workspace& workspace, Image image, std::optional<float> level);

/// Takes two percentiles to 0 and 1, without clamping. If they are equal, it only subtracts them.
Image normalize(Workspace& workspace, Image image, double low_percent, double high_percent);

}  // namespace gridkiln::filters
