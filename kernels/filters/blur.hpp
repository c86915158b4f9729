#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

Image box_blur(Workspace& workspace, Image image, int radius, Border border);
Image gaussian_blur(Workspace& workspace, Image image, double sigma, Border border);

}  // namespace gridkiln::filters
