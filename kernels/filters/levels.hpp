#pragma once

// Filters that depend on the values of a whole page: of all its colours together, where they are finite.
#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Without a level, Otsu's method finds one.
Image threshold(Workspace& workspace, Image image, std::optional<float> level);

}  // namespace gridkiln::filters
