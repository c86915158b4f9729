#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

enum class SobelOutput : std::uint8_t { magnitude, x, y };

Image sobel(Workspace& workspace, Image image, SobelOutput output, Border border);
Image laplacian(Workspace& workspace, Image image, Border border);

/// `kernel` is a list of rows, with odd sides. A weight of 0 reads nothing, so it passes on no NaN.
Image convolve(Workspace& workspace, Image image, const std::vector<std::vector<float>>& kernel,
               Border border);

}  // namespace gridkiln::filters
