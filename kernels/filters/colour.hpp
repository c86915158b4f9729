#pragma once

#include "kernels/filters/colormap.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

constexpr Rgb kRec709{0.2126F, 0.7152F, 0.0722F};
constexpr Rgb kRec601{0.299F, 0.587F, 0.114F};

/// The first three colours become one. With fewer, the image stays as it is.
Image grayscale(Workspace& workspace, Image image, Rgb weights);

}  // namespace gridkiln::filters
