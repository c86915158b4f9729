#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// The mean over a disk of radius ceil(2 * sigma), weighed by distance and by the difference in all colours.
Image bilateral(Workspace& workspace, Image image, double sigma, double sigma_range, Border border);

}  // namespace gridkiln::filters
