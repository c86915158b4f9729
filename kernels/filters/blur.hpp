#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

Image box_blur(Workspace& workspace, Image image, int radius, Border border);
Image gaussian_blur(Workspace& workspace, Image image, double sigma, Border border);

int gaussian_radius(double sigma);

/// v + amount * (v - the Gaussian blur), on straight colour.
Image unsharp(Workspace& workspace, Image image, double sigma, float amount, Border border);

}  // namespace gridkiln::filters
