#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

int bilateral_radius(double sigma);

/// The mean over a disk of that radius, weighed by distance and by the difference in all colours.
Image bilateral(Workspace& workspace, Image image, double sigma, double sigma_range, Border border);

}  // namespace gridkiln::filters
