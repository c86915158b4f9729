#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

enum class SobelOutput : std::uint8_t { magnitude, x, y };

Image sobel(Workspace& workspace, Image image, SobelOutput output, Border border);

}  // namespace gridkiln::filters
